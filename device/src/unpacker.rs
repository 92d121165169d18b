//! Reads arguments out of a kernarg segment. The CPU and every GPU run this same code.
//!
//! Once it is inlined, every offset is a constant. The GPU compiler then replaces each read with
//! the register that the plan has put those bytes in.

use core::marker::PhantomData;
use kernarg_abi::{LaunchValue, Layout, Shape, Slot, Workgroup};

/// What the hardware, or the CPU's loop, tells one work-item. What the kernel does not ask for
/// may be zero.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Item {
    pub global: [usize; 3],
    pub local: [usize; 3],
    pub workgroup: [usize; 3],
    pub cluster: [usize; 3],
    /// Its element of every `Each`.
    pub linear: usize,
    pub lane: usize,
    pub wave_size: usize,
    pub dispatch_id: u64,
    pub dispatch_ptr: *const u8,
    pub queue_ptr: *const u8,
    pub scratch_size: usize,
}

impl Item {
    /// The first item, on a machine without waves, packets or queues.
    pub const FIRST: Self = Self {
        global: [0; 3],
        local: [0; 3],
        workgroup: [0; 3],
        cluster: [0; 3],
        linear: 0,
        lane: 0,
        wave_size: 1,
        dispatch_id: 0,
        dispatch_ptr: core::ptr::null(),
        queue_ptr: core::ptr::null(),
        scratch_size: 0,
    };
}

/// Unpacks leaves in order, for one work-item. Buffers are borrowed for `'a`.
#[derive(Clone, Debug)]
pub struct Unpacker<'a> {
    slots: &'static [Slot],
    workgroup: Workgroup,
    segment: *const u8,
    next: usize,
    /// Tells the compiler that nothing writes through an address.
    pub(crate) mark_read_only: unsafe fn(*const u8) -> *const u8,
    /// The work-item.
    pub item: Item,
    borrow: PhantomData<&'a ()>,
}

impl Unpacker<'_> {
    /// Starts at the first argument.
    ///
    /// # Safety
    ///
    /// `segment` was packed by `layout`, and outlives the unpacker.
    #[inline(always)]
    pub unsafe fn new(layout: &Layout<'static>, segment: *const u8, item: Item) -> Self {
        Self {
            slots: layout.slots,
            workgroup: layout.frame.workgroup,
            segment,
            next: LaunchValue::COUNT,
            mark_read_only: core::convert::identity,
            item,
            borrow: PhantomData,
        }
    }

    /// The next leaf.
    #[inline(always)]
    pub fn position(&self) -> usize {
        self.next
    }

    /// Makes `leaf` the next.
    #[inline(always)]
    pub fn seek(&mut self, leaf: usize) {
        self.next = leaf;
    }

    #[inline(always)]
    fn advance(&mut self) -> &'static Slot {
        self.next += 1;
        &self.slots[self.next - 1]
    }

    #[inline(always)]
    fn at(&self, slot: &Slot) -> *const u8 {
        // SAFETY: a slot lies within the segment, and a dropped one at its start.
        unsafe { self.segment.add(slot.offset.0) }
    }

    /// Unpacks one leaf, which is zero if it was dropped.
    ///
    /// # Safety
    ///
    /// The next leaf was packed from a `T`.
    #[inline(always)]
    pub unsafe fn value<T: Copy>(&mut self) -> T {
        let slot = self.advance();
        // SAFETY: only leaves for which zero is valid are dropped.
        unsafe {
            if slot.is_packed() {
                self.at(slot).cast::<T>().read_unaligned()
            } else {
                core::mem::MaybeUninit::zeroed().assume_init()
            }
        }
    }

    #[inline(always)]
    pub(crate) fn flag(&mut self) -> bool {
        let slot = self.advance();
        // SAFETY: a packed slot lies within the segment, which is initialised.
        slot.is_packed() && unsafe { *self.at(slot) } & 1 << slot.bit.unwrap_or(0) != 0
    }

    /// # Safety
    ///
    /// The next leaf is the address of a buffer that nothing writes during the launch.
    #[inline(always)]
    pub(crate) unsafe fn read_only_address(&mut self) -> *const u8 {
        // SAFETY: the caller vouches for both.
        unsafe { (self.mark_read_only)(self.value()) }
    }

    #[inline(always)]
    pub(crate) fn length(&mut self) -> usize {
        let slot = self.advance();
        self.unsigned(slot)
    }

    /// Whether the leaf that is `ahead` of the next is not zero.
    #[inline(always)]
    pub(crate) fn is_nonzero(&self, ahead: usize) -> bool {
        let slot = &self.slots[self.next + ahead];
        match slot.size {
            // SAFETY: a niche is never dropped, so it lies within the segment.
            16 => unsafe { self.at(slot).cast::<u128>().read_unaligned() != 0 },
            _ => self.unsigned(slot) != 0,
        }
    }

    #[inline(always)]
    fn unsigned(&self, slot: &Slot) -> usize {
        // SAFETY: a packed slot lies within the segment, which is initialised.
        if slot.is_packed() { unsafe { unsigned(self.at(slot), slot.size) } } else { 0 }
    }

    /// A launch value, or zero if the kernel does not ask for it.
    #[inline(always)]
    pub fn launch_value(&self, which: LaunchValue) -> usize {
        self.unsigned(&self.slots[which.leaf()])
    }

    #[inline(always)]
    pub(crate) fn workgroup_size(&self, axis: usize) -> usize {
        match self.workgroup {
            Workgroup::Fixed { size, .. } => size[axis],
            Workgroup::Dynamic => self.launch_value(LaunchValue::WorkgroupSize(axis)),
        }
    }

    #[inline(always)]
    pub(crate) fn is_image(&self, array: &Shape<'_>) -> bool {
        crate::packer::is_image(self.slots, self.next, array)
    }

    /// # Safety
    ///
    /// The next leaf carries the memory image of a `T`, which has the shape `array`.
    #[inline(always)]
    pub(crate) unsafe fn image<T>(&mut self, array: &Shape<'_>) -> T {
        let source = self.at(&self.slots[self.next]);
        self.next += array.leaves;
        // SAFETY: the caller vouches for the bytes.
        unsafe { source.cast::<T>().read_unaligned() }
    }
}

/// # Safety
///
/// `size` bytes at `at` are initialised.
#[inline(always)]
pub(crate) unsafe fn unsigned(at: *const u8, size: usize) -> usize {
    // SAFETY: each arm reads `size` bytes.
    unsafe {
        match size {
            1 => usize::from(*at),
            2 => usize::from(at.cast::<u16>().read_unaligned()),
            4 => at.cast::<u32>().read_unaligned() as usize,
            8 => at.cast::<u64>().read_unaligned() as usize,
            _ => 0,
        }
    }
}
