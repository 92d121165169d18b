//! The output that any work-item can write anywhere.

use crate::atomic::{store_words, unpack_written};
use crate::{Access, DeviceSlice, KernelArg, Packer, Plain, Unpacker, hook};
use bytemuck::Pod;
use core::marker::PhantomData;
use kernarg_abi::Shape;

/// A buffer that any work-item can write at any index, and that none can read.
///
/// If several write one index, a number ends up as one of their values. So does each word of an
/// array or a struct, where a word is as wide as the type's alignment, up to 8 bytes.
#[derive(Debug)]
pub struct Scatter<'a, T>(*mut [T], PhantomData<&'a mut [T]>);

// SAFETY: its writes are atomic, or promised not to meet.
unsafe impl<T: Send> Sync for Scatter<'_, T> {}

impl<'a, T> Scatter<'a, T> {
    /// The number of elements.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    #[track_caller]
    fn at(&self, index: usize) -> *mut T {
        assert!(index < self.len(), "index out of bounds");
        // SAFETY: it is in bounds.
        unsafe { self.0.cast::<T>().add(index) }
    }

    /// Writes an element.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, index: usize, value: T)
    where
        T: Pod,
    {
        // SAFETY: every write to the buffer is like this one.
        unsafe { store_words(self.at(index), value) }
    }

    /// Trades atomic writes for plain ones, which can be wide and can be vectorised.
    ///
    /// # Safety
    ///
    /// No two work-items of the launch write the same index.
    #[inline(always)]
    pub unsafe fn assume_unique(self) -> UniqueScatter<'a, T> {
        UniqueScatter(self)
    }
}

/// A [`Scatter`] in which no index is written by two work-items.
#[derive(Debug)]
pub struct UniqueScatter<'a, T>(Scatter<'a, T>);

impl<T> UniqueScatter<'_, T> {
    /// Writes an element.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, index: usize, value: T) {
        hook::effect();
        // SAFETY: `assume_unique` promises that nothing else uses the element.
        unsafe { self.0.at(index).write(value) }
    }
}

// SAFETY: an address and a length, from an exclusive borrow.
unsafe impl<T: Plain> KernelArg for Scatter<'_, T> {
    type Host<'a> = &'a mut DeviceSlice<T>;
    type Device<'a> = Scatter<'a, T>;
    const SHAPE: &'static Shape<'static> = &Shape::slice(T::SHAPE).named("Scatter");

    #[inline(always)]
    unsafe fn pack(host: &Self::Host<'_>, to: &mut Packer<'_>) {
        // SAFETY: the caller vouches for the leaves.
        unsafe { to.buffer(host.raw(), Access::Write) }
    }

    #[inline(always)]
    unsafe fn unpack<'a>(from: &mut Unpacker<'a>) -> Scatter<'a, T> {
        // SAFETY: the caller vouches for the leaves.
        Scatter(unsafe { unpack_written(from) }, PhantomData)
    }
}
