//! Arguments that are one leaf, or none.

use crate::{KernelArg, Packer, Plain, Unpacker};
use core::marker::PhantomData;
use core::num::{NonZero, Saturating, Wrapping};
use kernarg_abi::{Leaf, Shape};

/// Implements the traits for a `Copy` type without padding, which travels as its bytes.
macro_rules! one_leaf {
    ([$($generics:tt)*] $type:ty, $shape:expr) => {
        // SAFETY: one leaf of the type's size, and only those for which zero is valid are dropped.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> KernelArg for $type {
            type Host<'a> = Self;
            type Device<'a> = Self;
            const SHAPE: &'static Shape<'static> = &$shape;

            #[inline(always)]
            unsafe fn pack(host: &Self, to: &mut Packer<'_>) {
                // SAFETY: the caller vouches for the leaf.
                unsafe { to.value(*host) }
            }

            #[inline(always)]
            unsafe fn unpack<'a>(from: &mut Unpacker<'a>) -> Self {
                // SAFETY: the caller vouches for the leaf.
                unsafe { from.value() }
            }
        }

        impl<$($generics)*> Plain for $type {}
    };
}
pub(crate) use one_leaf;

macro_rules! numbers {
    ($($type:ty),*) => {$(
        one_leaf!([] $type, Shape::leaf::<$type>(stringify!($type), Leaf::Number));
    )*};
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        numbers!($type, Wrapping<$type>, Saturating<$type>);
        one_leaf!([] NonZero<$type>, Shape::leaf::<$type>(stringify!(NonZero<$type>), Leaf::NonZero));
    )*};
}

integers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
numbers!(f32, f64, char);
#[cfg(feature = "half")]
use half::{bf16, f16};
#[cfg(feature = "half")]
numbers!(f16, bf16);
one_leaf!([T: 'static] *const T, Shape::pointer::<T>("*const"));
one_leaf!([T: 'static] *mut T, Shape::pointer::<T>("*mut"));

// SAFETY: one leaf, for which zero is valid.
#[diagnostic::do_not_recommend]
unsafe impl KernelArg for bool {
    type Host<'a> = Self;
    type Device<'a> = Self;
    const SHAPE: &'static Shape<'static> = &Shape::leaf::<bool>("bool", Leaf::Bool);

    #[inline(always)]
    unsafe fn pack(host: &Self, to: &mut Packer<'_>) {
        to.flag(*host);
    }

    #[inline(always)]
    unsafe fn unpack<'a>(from: &mut Unpacker<'a>) -> Self {
        from.flag()
    }
}

impl Plain for bool {}

// SAFETY: no leaves and no bytes.
#[diagnostic::do_not_recommend]
unsafe impl<T: ?Sized> KernelArg for PhantomData<T> {
    type Host<'a> = Self;
    type Device<'a> = Self;
    const SHAPE: &'static Shape<'static> = Shape::UNIT;

    #[inline(always)]
    unsafe fn pack(_: &Self, _: &mut Packer<'_>) {}

    #[inline(always)]
    unsafe fn unpack<'a>(_: &mut Unpacker<'a>) -> Self {
        PhantomData
    }
}

impl<T: ?Sized + 'static> Plain for PhantomData<T> {}
