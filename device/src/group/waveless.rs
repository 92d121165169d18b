//! Combines a workgroup's values on a GPU that has no waves to shuffle in.

use super::{Group, wave};

hooks! {
    /// Workgroup memory for one more value of `size` bytes than there are work-items.
    pure_hook fn item_scratch(size: usize) -> *mut u8 {
        core::ptr::null_mut()
    }
}

impl Group<'_> {
    /// Combines `start` with the `value` of each of the first `count` items. Returns the result for
    /// the items before this one, and that for all. One item does the work, which is the least in all.
    #[inline(always)]
    pub(super) fn scan_items<T: Copy>(
        &mut self,
        start: T,
        value: T,
        count: usize,
        combine: &impl Fn(T, T) -> T,
    ) -> (T, T) {
        let (slots, item) = (item_scratch(size_of::<T>()).cast::<T>(), self.item());
        // SAFETY: there is a slot for each item and one more. Each is written before it is read, and
        // barriers part one item's writes from another's reads.
        unsafe {
            let last = slots.add(self.size());
            wave::barrier();
            slots.add(item).write(value);
            wave::barrier();
            if item == 0 {
                last.write(start);
                self.guarded(
                    #[inline(always)]
                    || {
                        let mut total = start;
                        for slot in 0..count {
                            total = combine(total, slots.add(slot).replace(total));
                        }
                        last.write(total);
                    },
                );
            }
            wave::barrier();
            (slots.add(item).read(), last.read())
        }
    }
}
