//! Other crates' plain data.

use super::scalar::one_leaf;
use crate::{KernelArg, Packer, Plain, Unpacker};
use bytemuck::Pod;
use core::ops::{Deref, DerefMut};
use kernarg_abi::{Leaf, Shape};

/// Passes any [`bytemuck::Pod`] type, by value or in a buffer. It dereferences to that type.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(transparent)]
pub struct PodArg<T>(pub T);

one_leaf!([T: Pod] PodArg<T>, Shape::leaf::<T>("Pod", Leaf::Bytes));

// SAFETY: it is `repr(transparent)` and has no invariant of its own.
unsafe impl<T> bytemuck::TransparentWrapper<T> for PodArg<T> {}

impl<T> PodArg<T> {
    /// Views a slice as one that can be uploaded.
    pub fn slice(values: &[T]) -> &[Self] {
        bytemuck::TransparentWrapper::wrap_slice(values)
    }
}

impl<T> Deref for PodArg<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for PodArg<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
