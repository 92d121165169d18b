//! Tells which work-item panicked on the CPU.

use core::cell::Cell;

/// Names an item if its work unwinds. That costs nothing until it does.
#[derive(Debug)]
pub struct Witness<'a, F: Fn() -> [usize; 3]>(&'a Cell<[usize; 3]>, F);

impl<'a, F: Fn() -> [usize; 3]> Witness<'a, F> {
    /// Runs `work`, and leaves `id` in `fault` if it unwinds.
    #[inline(always)]
    pub fn watch<R>(fault: &'a Cell<[usize; 3]>, id: F, work: impl FnOnce() -> R) -> R {
        let witness = Self(fault, id);
        let result = work();
        core::mem::forget(witness);
        result
    }
}

impl<F: Fn() -> [usize; 3]> Drop for Witness<'_, F> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.set(self.1());
    }
}
