//! Atomic access to what a workgroup owns.

use super::{At, Form, View};
use crate::atomic::{Operation, store_words};
use crate::{Atomic, Elements, PerGroup, hook};
use core::marker::PhantomData;

/// A workgroup's numbers, which every position of a phase can use at any index. Each `fetch_`
/// method returns the old value, and an index out of bounds panics.
///
/// On the CPU one thread runs a workgroup, so these cost no more than plain accesses.
#[derive(Clone, Copy, Debug)]
pub struct Atomics<'v, T>(*mut [T], PhantomData<&'v mut [T]>);

impl<T: Atomic, S: ?Sized + Elements<Element = T>> PerGroup<'_, S> {
    /// A view that lends all the elements to every position, as [`Atomics`].
    #[inline(always)]
    pub fn atomics(&mut self) -> impl View<Part = Atomics<'_, T>> {
        Lent(Atomics(self.elements(), PhantomData))
    }
}

/// Keeps the operations out of reach until a phase.
struct Lent<'v, T>(Atomics<'v, T>);

// SAFETY: the items of a GPU use the parts atomically. On the CPU they cannot leave their thread.
unsafe impl<'v, T: Copy> View for Lent<'v, T> {
    type Part = Atomics<'v, T>;
    const FORM: Form = Form::ANY;

    #[inline(always)]
    unsafe fn part(&self, _: At) -> Self::Part {
        self.0
    }
}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident = $operation:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        #[track_caller]
        pub fn $name(self, index: usize, value: T) -> T {
            self.fetch(index, Operation::$operation, value)
        }
    )*};
}

impl<T: Atomic> Atomics<'_, T> {
    #[inline(always)]
    #[track_caller]
    fn at(self, index: usize) -> *mut T {
        assert!(index < self.0.len(), "index out of bounds");
        // SAFETY: it is in bounds.
        unsafe { self.0.cast::<T>().add(index) }
    }

    #[inline(always)]
    #[track_caller]
    fn fetch(self, index: usize, operation: Operation, operand: T) -> T {
        let at = self.at(index);
        // SAFETY: see `Lent`.
        unsafe {
            if hook::is_gpu() {
                T::fetch(at, operation, operand)
            } else {
                at.replace(at.read().apply(operation, operand))
            }
        }
    }

    /// Reads an element.
    #[inline(always)]
    #[track_caller]
    pub fn load(self, index: usize) -> T {
        let at = self.at(index);
        // SAFETY: see `Lent`.
        unsafe { if hook::is_gpu() { T::load(at) } else { at.read() } }
    }

    /// Writes an element. If several items do, one of their values stays.
    #[inline(always)]
    #[track_caller]
    pub fn store(self, index: usize, value: T) {
        let at = self.at(index);
        // SAFETY: see `Lent`.
        unsafe { if hook::is_gpu() { store_words(at, value) } else { at.write(value) } }
    }

    operations! {
        /// Adds to an element. Integers wrap.
        fetch_add = Add;
        /// Lowers an element to `value`.
        fetch_min = Min;
        /// Raises an element to `value`.
        fetch_max = Max;
        /// Replaces an element, and returns the old value.
        swap = Swap;
    }
}
