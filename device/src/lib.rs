//! The types that a kernel takes, and what its body can call. Use them through `kernarg`.
#![no_std]

mod arg;
mod builtin;
mod device_slice;
mod each;
pub mod gpu;
mod kernel;
mod packer;
mod unpacker;

#[cfg(feature = "bytemuck")]
pub use arg::PodArg;
pub use arg::{KernelArg, Plain};
pub use builtin::{
    BuiltinParam, ClusterId, DispatchId, DispatchPtr, GlobalId, GridSize, LaneId, LocalId,
    QueuePtr, ScratchSize, WaveSize, WorkgroupCount, WorkgroupId, WorkgroupSize,
};
pub use device_slice::{DeviceSlice, Part, PartMut, RangeError, RawSlice};
pub use each::Each;
pub use kernel::{Dimensions, Kernel, Planned, fixed_workgroup};
pub use packer::{Mismatch, Packer, Segment};
pub use unpacker::{Item, Unpacker};
