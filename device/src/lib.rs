//! The types that a kernel takes, and what its body can call. Use them through `kernarg`.
#![no_std]

#[macro_use]
pub mod hook;

mod arg;
mod builtin;
mod device_slice;
mod each;
pub mod gpu;
mod kernel;
pub mod math;
mod packer;
pub mod print;
mod unpacker;

pub use api::*;
pub use arg::Checked;
pub use builtin::BuiltinParam;
pub use device_slice::RawSlice;
pub use kernel::{Dimensions, Kernel, Planned, fixed_workgroup};
pub use packer::{Access, Mismatch, Packer, Segment};
pub use unpacker::{Item, Unpacker};

/// What `kernarg::prelude` has of this crate.
pub mod prelude {
    pub use crate::arg::{KernelArg, Plain};
    pub use crate::builtin::{
        ClusterId, DispatchId, DispatchPtr, GlobalId, GridSize, LaneId, LocalId, QueuePtr,
        ScratchSize, WaveSize, WorkgroupCount, WorkgroupId, WorkgroupSize,
    };
    pub use crate::each::Each;
}

/// What the root of `kernarg` has of this crate.
pub mod api {
    #[cfg(feature = "bytemuck")]
    pub use crate::arg::PodArg;
    pub use crate::device_slice::{DeviceSlice, Part, PartMut, RangeError};
    pub use crate::math;
    pub use crate::prelude::*;
}
