//! The pointers by which an entry reaches its memory.

use crate::{Kernel, Planned};
use core::mem::MaybeUninit;
use kernarg_abi::{LaunchValue, Leaf, MAX_BLOCKS, MAX_BYTES, MemoryBlock};

const MAX_BUFFERS: usize = MAX_BYTES / 8;

/// A kernel's buffers, and then its blocks of workgroup memory, each in declared order.
#[derive(Debug)]
pub struct PointerTable {
    pub(crate) pointers: [MaybeUninit<*mut u8>; MAX_BUFFERS + MAX_BLOCKS],
    pub(crate) buffers: usize,
}

impl PointerTable {
    /// Holds nothing.
    #[inline(always)]
    pub const fn new() -> Self {
        Self { pointers: [const { MaybeUninit::uninit() }; MAX_BUFFERS + MAX_BLOCKS], buffers: 0 }
    }

    /// Starts the table with `K`'s buffers. A GPU does not, as it has them in registers.
    ///
    /// # Safety
    ///
    /// `segment` was packed for `K`.
    #[inline(always)]
    pub unsafe fn add_buffers<K: Kernel>(&mut self, segment: *const u8) {
        self.buffers = const {
            let buffers = Planned::<K>::LAYOUT.buffers();
            assert!(
                buffers <= MAX_BUFFERS,
                "a kernel with workgroup memory has at most 512 buffers"
            );
            buffers
        };
        for slot in &Planned::<K>::LAYOUT.slots[LaunchValue::COUNT..] {
            if matches!(slot.leaf, Leaf::Buffer) {
                // SAFETY: a buffer's address is never dropped, so it lies within the segment.
                let address =
                    unsafe { segment.add(slot.offset.0).cast::<*mut u8>().read_unaligned() };
                self.pointers[usize::from(slot.binding)].write(address);
            }
        }
    }

    /// Ends the table with `K`'s blocks, from the start of those of a constant size, and that of
    /// the one which the launch sizes.
    #[inline(always)]
    pub fn add_blocks<K: Kernel>(&mut self, fixed: *mut u8, at_launch: *mut u8) {
        macro_rules! unrolled {
            ($($n:literal)*) => {
                const { assert!([$($n),*].len() == MAX_BLOCKS) };
                $(if let Some(MemoryBlock { bytes, .. }) = const { K::SIGNATURE.block($n) } {
                    let block = bytes.map_or(at_launch, |(start, _)| fixed.wrapping_add(start));
                    self.pointers[self.buffers + $n].write(block);
                })*
            };
        }
        unrolled!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    }
}

impl Default for PointerTable {
    fn default() -> Self {
        Self::new()
    }
}
