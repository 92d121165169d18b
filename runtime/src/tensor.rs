//! A buffer with a shape and strides, as one argument.

use crate::{DeviceSlice, KernelArg, Plain, RangeError};
use std::ops::Index;

/// A read-only view of a buffer with `N` dimensions. `launch` takes a [`TensorHost`].
///
/// The fields are ranked one by one, and those that the body never names take no bytes.
#[derive(Clone, Copy, Debug, KernelArg)]
pub struct Tensor<'a, T, const N: usize> {
    /// The buffer.
    pub data: &'a [T],
    /// The number of elements along each axis.
    pub shape: [u32; N],
    /// How many elements of the buffer lie between neighbours along each axis.
    pub strides: [u32; N],
}

impl<'a, T: Plain, const N: usize> Tensor<'a, T, N> {
    /// The element at `index`, if that is within the shape and the buffer.
    #[inline(always)]
    pub fn get(&self, index: [usize; N]) -> Option<&'a T> {
        let (mut offset, mut inside) = (0_usize, true);
        for (axis, at) in index.into_iter().enumerate() {
            inside &= at < self.shape[axis] as usize;
            offset = offset.wrapping_add(at.wrapping_mul(self.strides[axis] as usize));
        }
        self.data.get(offset).filter(|_| inside)
    }
}

impl<T: Plain, const N: usize> Index<[usize; N]> for Tensor<'_, T, N> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: [usize; N]) -> &T {
        let Some(element) = self.get(index) else { panic!("tensor index out of bounds") };
        element
    }
}

impl<'a, T: Plain, const N: usize> TensorHost<'a, T, N> {
    /// Views `data` in row-major order: the last axis varies fastest.
    pub fn new(data: &'a DeviceSlice<T>, shape: [usize; N]) -> Result<Self, RangeError> {
        let mut strides = [1_usize; N];
        for axis in (1..N).rev() {
            strides[axis - 1] = strides[axis].saturating_mul(shape[axis]);
        }
        Self::strided(data, shape, strides)
    }

    /// Views `data` with any strides. A stride of 0 repeats elements.
    pub fn strided(
        data: &'a DeviceSlice<T>,
        shape: [usize; N],
        strides: [usize; N],
    ) -> Result<Self, RangeError> {
        if let Some(&size) =
            shape.iter().chain(&strides).find(|&&size| u32::try_from(size).is_err())
        {
            return Err(RangeError::Over32Bits(size));
        }
        if !shape.contains(&0) {
            let steps = shape.iter().zip(&strides).map(|(size, stride)| (size - 1) * stride);
            data.slice(..=steps.fold(0, usize::saturating_add))?;
        }
        Ok(Self {
            data,
            shape: shape.map(|size| size as u32),
            strides: strides.map(|stride| stride as u32),
        })
    }

    /// The same elements, with two axes exchanged.
    ///
    /// # Panics
    ///
    /// If either is not below `N`.
    #[must_use]
    pub fn transpose(mut self, a: usize, b: usize) -> Self {
        self.shape.swap(a, b);
        self.strides.swap(a, b);
        self
    }
}

impl<T: Plain, const N: usize> Clone for TensorHost<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Plain, const N: usize> Copy for TensorHost<'_, T, N> {}
