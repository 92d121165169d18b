//! Intrinsics, inline assembly, matrix cores and packed arithmetic, for a body's hottest code.

mod float8;
mod matrix;
mod memory;
mod packed;
#[cfg(feature = "half")]
mod pairs;
mod products;
#[doc(hidden)]
pub mod raw;
mod schedule;
mod target;
mod unroll;

pub use crate::group::{Lane, Lanes, PerWave, Slot, Wave, WaveView};
pub use crate::output::WaveTile;
#[doc(inline)]
pub use crate::{__gpu_asm as gpu_asm, __intrinsic as intrinsic};
pub use float8::{F8E4M3, F8E4M3Fnuz, F8E5M2, F8E5M2Fnuz};
pub use kernarg_abi::Ability;
pub use matrix::{Accumulator, Fragment};
pub use memory::{Wide, cast_slice, load_streaming, load_wide, store_streaming, store_wide};
pub use packed::{dot4_i8, dot4_u8, dot8_i4, dot8_u4, permute_bytes};
#[cfg(feature = "half")]
pub use pairs::{Bf16x2, F16x2};
pub use products::{Element, Sum};
pub use raw::{BufferResource, InSpace, Operand};
pub use schedule::{clock, schedule_barrier, schedule_group, set_priority};
pub use target::{has, target};
pub use unroll::{unroll, unroll_by};

pub(crate) use target::{has_lanes, lane_count};
