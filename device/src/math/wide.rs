//! Chains of 16-bit arithmetic that round once.

use core::iter::{Product, Sum};
use core::marker::PhantomData;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};
use half::{bf16, f16};

/// A float that is narrower than `f32`.
pub trait Narrow: Copy + Into<f32> {
    /// The nearest one, with ties to even.
    fn nearest(value: f32) -> Self;
}

/// A value on its way to a `T`, carried in `f32` until [`round`](Self::round).
///
/// `f16` and `bf16` round after each operation, so a long sum of them stops growing. The right
/// operand here can be a `T`, an `f32` or another `Wide`: `(Wide::from(a) * b + c).round()`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Wide<T>(f32, PhantomData<T>);

impl<T: Narrow> Wide<T> {
    /// Carries `value` as it is.
    #[inline(always)]
    pub const fn new(value: f32) -> Self {
        Self(value, PhantomData)
    }

    /// The value so far.
    #[inline(always)]
    pub const fn to_f32(self) -> f32 {
        self.0
    }

    /// The nearest `T`.
    #[inline(always)]
    pub fn round(self) -> T {
        T::nearest(self.0)
    }
}

macro_rules! narrow {
    ($($type:ty),*) => {$(
        impl Narrow for $type {
            #[inline(always)]
            fn nearest(value: f32) -> Self {
                Self::from_f32(value)
            }
        }
    )*};
}

narrow!(f16, bf16);

impl<T: Narrow> Default for Wide<T> {
    #[inline(always)]
    fn default() -> Self {
        Self::new(0.0)
    }
}

impl<T: Narrow> From<T> for Wide<T> {
    #[inline(always)]
    fn from(value: T) -> Self {
        Self::new(value.into())
    }
}

impl<T> From<Wide<T>> for f32 {
    #[inline(always)]
    fn from(wide: Wide<T>) -> Self {
        wide.0
    }
}

impl<T: Narrow> Neg for Wide<T> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::new(-self.0)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $assign_trait:ident $assign:ident),*) => {$(
        impl<T: Narrow, R: Into<f32>> $trait<R> for Wide<T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, right: R) -> Self {
                Self::new(self.0.$method(right.into()))
            }
        }

        impl<T: Narrow, R: Into<f32>> $assign_trait<R> for Wide<T> {
            #[inline(always)]
            fn $assign(&mut self, right: R) {
                self.0.$assign(right.into());
            }
        }
    )*};
}

operators!(Add add AddAssign add_assign, Sub sub SubAssign sub_assign, Mul mul MulAssign mul_assign, Div div DivAssign div_assign);

impl<T: Narrow, R: Into<f32>> Sum<R> for Wide<T> {
    #[inline(always)]
    fn sum<I: Iterator<Item = R>>(terms: I) -> Self {
        Self::new(terms.map(Into::into).sum())
    }
}

impl<T: Narrow, R: Into<f32>> Product<R> for Wide<T> {
    #[inline(always)]
    fn product<I: Iterator<Item = R>>(factors: I) -> Self {
        Self::new(factors.map(Into::into).product())
    }
}
