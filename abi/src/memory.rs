//! Places a kernel's blocks of workgroup memory.

use crate::units::max;
use crate::{Builtin, Kind, Signature};

/// The most bytes that a kernel's blocks take together. With [`SCRATCH_BYTES`], that is the 64 KiB
/// that every AMD chip has.
pub const MAX_WORKGROUP_MEMORY: usize = 63 << 10;
/// Workgroup memory that reductions, scans and broadcasts use besides the blocks.
pub const SCRATCH_BYTES: usize = 1 << 10;
/// The most blocks in a kernel.
pub const MAX_BLOCKS: usize = 16;
/// Every block starts and ends at a multiple of this, so that it is zeroed by wide stores.
pub const BLOCK_GRAIN: usize = 16;
/// Workgroup memory starts at a multiple of this, and no block can ask for more.
pub const MAX_BLOCK_ALIGN: usize = 64;

/// The place of a `Shared` parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryBlock {
    /// The parameter's index.
    pub param: usize,
    /// Its bytes, unless the launch sets them. Such a block comes after all others.
    pub bytes: Option<(usize, usize)>,
}

impl Signature<'_> {
    /// The `n`th block, in declared order.
    pub const fn block(&self, n: usize) -> Option<MemoryBlock> {
        let (mut seen, mut end) = (0, 0_usize);
        each!(param in 0, self.params.len() => {
            let shape = self.params[param].shape;
            let bytes = match shape.kind {
                Kind::Builtin(Builtin::Shared) => {
                    let start = end.next_multiple_of(max(shape.align, BLOCK_GRAIN));
                    end = start + shape.size;
                    Some((start, end))
                }
                Kind::Builtin(Builtin::SharedSlice) => None,
                _ => continue,
            };
            if seen == n {
                return Some(MemoryBlock { param, bytes });
            }
            seen += 1;
        });
        None
    }

    /// The bytes of the blocks whose size is a constant.
    pub const fn workgroup_memory(&self) -> usize {
        let (mut n, mut total) = (0, 0);
        while let Some(block) = self.block(n) {
            if let Some((_, end)) = block.bytes {
                total = end;
            }
            n += 1;
        }
        total.next_multiple_of(BLOCK_GRAIN)
    }
}
