//! Buffers that a kernel writes, through types that prove who may write what.

mod each;
mod matrix;
mod per_group;
mod scatter;
mod tile;
mod wave_tile;

pub use each::{ChunksMut, Each};
pub use matrix::{MatrixMut, Strided};
pub use per_group::{Elements, PerGroup};
pub use scatter::{Scatter, UniqueScatter};
pub use tile::{GroupTile, Tile};
pub use wave_tile::WaveTile;

use crate::{KernelArg, RangeError};
use kernarg_abi::{Field, Shape};

/// A field of an output, after [`Shape::EACH_FIELDS`].
const fn field<T: KernelArg>(name: &'static str, offset: usize) -> Field<'static> {
    Field::new(name, T::SHAPE, offset, false)
}

const BUFFER: Field<'_> = Shape::EACH_FIELDS[0];
const PARTS: Field<'_> = Shape::EACH_FIELDS[1];

fn in_32_bits(size: usize) -> Result<u32, RangeError> {
    size.try_into().or(Err(RangeError::Over32Bits(size)))
}

/// On the CPU, starts to fetch what a workgroup will write. It then arrives during earlier phases.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn prefetch<T>(first: *mut T, len: usize) {
    #[cfg(target_arch = "x86_64")]
    if !crate::hook::is_gpu() {
        use core::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        const CACHE_LINE: usize = 64;
        /// The CPU foresees the rest of a longer run by itself.
        const MOST_LINES: usize = 16;
        for line in 0..(len * size_of::<T>()).div_ceil(CACHE_LINE).min(MOST_LINES) {
            // SAFETY: every x86-64 has SSE, and any address may be prefetched.
            unsafe {
                _mm_prefetch::<_MM_HINT_T1>(first.cast::<i8>().wrapping_add(line * CACHE_LINE))
            }
        }
    }
}
