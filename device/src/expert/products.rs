//! Each target's instructions for a product of fragments.

use super::{Ability, F8E4M3, F8E4M3Fnuz, F8E5M2, F8E5M2Fnuz, dot4_i8, has, intrinsic};
use bytemuck::Pod;
#[cfg(feature = "half")]
use {
    super::{Bf16x2, F16x2},
    half::{bf16, f16},
};

/// What products add up to: `f32` or `i32`.
pub trait Sum: Pod + Send + Sync + sealed::Sealed {
    #[doc(hidden)]
    fn add_product(self, a: Self, b: Self) -> Self;
}

impl Sum for f32 {
    #[inline(always)]
    fn add_product(self, a: Self, b: Self) -> Self {
        self + a * b
    }
}

impl Sum for i32 {
    #[inline(always)]
    fn add_product(self, a: Self, b: Self) -> Self {
        self.wrapping_add(a.wrapping_mul(b))
    }
}

/// What a [`Fragment`](super::Fragment) can hold: `f16`, `bf16`, `i8` or an 8-bit float.
pub trait Element: Pod + Send + Sync + sealed::Sealed {
    /// What its products add up to.
    type Sum: Sum;
    /// The elements in a fragment's row, which has 32 bytes.
    const DEPTH: usize = 32 / size_of::<Self>();

    #[doc(hidden)]
    fn widen(self) -> Self::Sum;

    /// Adds the products of the elements in two words.
    #[doc(hidden)]
    #[inline(always)]
    fn dot(a: u32, b: u32, sum: Self::Sum) -> Self::Sum {
        let [a, b]: [[Self; 4]; 2] = bytemuck::cast([a, b]);
        let add = |sum: Self::Sum, at: usize| sum.add_product(a[at].widen(), b[at].widen());
        add(add(add(add(sum, 0), 1), 2), 3)
    }

    /// Runs the target's instructions on a lane's registers. Returns false if it has none.
    ///
    /// # Safety
    ///
    /// Every lane calls it, with its shares of two fragments and of an accumulator.
    #[doc(hidden)]
    unsafe fn multiply(a: *const u32, b: *const u32, sums: *mut Self::Sum) -> bool;
}

mod sealed {
    pub trait Sealed {}
}
impl sealed::Sealed for f32 {}
impl sealed::Sealed for i32 {}

/// Calls one of AMD's instructions `$parts` times, each with the next `$part` of both operands.
macro_rules! amd {
    ($from:tt $sums:ident: [$sum:ty; $count:literal], $parts:literal of $part:ty, |$a:ident, $b:ident, $c:ident| $name:literal $inputs:tt) => {
        for part in 0..$parts {
            let ($a, $b) = $from;
            let ($a, $b) = (take::<$part>($a, part), take::<$part>($b, part));
            let sums = $sums.cast::<[$sum; $count]>();
            let $c = sums.read();
            sums.write(intrinsic!($name $inputs -> [$sum; $count]));
        }
    };
}

/// Calls `mma` for the left and the right eight columns, whose words in `b` alternate.
macro_rules! nvidia {
    ($a:ident $b:ident $sums:ident: $sum:ty, $word:ty, $name:literal, a[$($in_a:literal),*], b[$($in_b:literal),*]) => {
        for side in 0..2 {
            let sums = $sums.cast::<[$sum; 4]>().add(side);
            let [c0, c1, c2, c3] = sums.read();
            let added = intrinsic!($name (
                $(take::<$word>($a, $in_a),)* $(take::<$word>($b, $in_b + side),)* c0, c1, c2, c3
            ) -> ($sum, $sum, $sum, $sum));
            sums.write(added.into());
        }
    };
}

#[inline(always)]
unsafe fn take<T>(words: *const u32, index: usize) -> T {
    // SAFETY: the caller stays within the lane's share.
    unsafe { words.cast::<T>().add(index).read_unaligned() }
}

macro_rules! elements {
    ($($type:ty: $sum:ty, $(dot $dot:expr,)? |$a:ident, $b:ident, $sums:ident| { $($($ability:ident)&+ => $call:expr,)* })*) => {$(
        impl sealed::Sealed for $type {}

        impl Element for $type {
            type Sum = $sum;

            #[inline(always)]
            fn widen(self) -> $sum {
                self.into()
            }

            $(
                #[inline(always)]
                fn dot(a: u32, b: u32, sum: $sum) -> $sum {
                    $dot(bytemuck::cast(a), bytemuck::cast(b), sum)
                }
            )?

            #[inline(always)]
            unsafe fn multiply($a: *const u32, $b: *const u32, $sums: *mut $sum) -> bool {
                $(
                    if $(has(Ability::$ability))&&+ {
                        // SAFETY: `Share` lays the registers out as this instruction takes them.
                        unsafe { $call };
                        return true;
                    }
                )*
                false
            }
        }
    )*};
}

#[cfg(feature = "half")]
elements! {
    f16: f32, dot F16x2::dot, |a, b, sums| {
        Mfma => amd!((a, b) sums: [f32; 4], 1 of [f16; 4], |a, b, c| "llvm.amdgcn.mfma.f32.16x16x16f16"(a, b, c, 0, 0, 0)),
        Wmma11 => amd!((a, b) sums: [f32; 8], 1 of [f16; 16], |a, b, c| "llvm.amdgcn.wmma.f32.16x16x16.f16"(a, b, c)),
        Wmma12 => amd!((a, b) sums: [f32; 8], 1 of [f16; 8], |a, b, c| "llvm.amdgcn.wmma.f32.16x16x16.f16"(a, b, c)),
        MmaDeep => nvidia!(a b sums: f32, F16x2, "llvm.nvvm.mma.m16n8k16.row.col.f32.f32", a[0, 1, 2, 3], b[0, 2]),
        Mma => {
            nvidia!(a b sums: f32, F16x2, "llvm.nvvm.mma.m16n8k8.row.col.f32.f32", a[0, 1], b[0]);
            nvidia!(a b sums: f32, F16x2, "llvm.nvvm.mma.m16n8k8.row.col.f32.f32", a[2, 3], b[2]);
        },
    }
    bf16: f32, dot Bf16x2::dot, |a, b, sums| {
        MfmaBf16 => amd!((a, b) sums: [f32; 4], 1 of [i16; 4], |a, b, c| "llvm.amdgcn.mfma.f32.16x16x16bf16.1k"(a, b, c, 0, 0, 0)),
        Wmma11 => amd!((a, b) sums: [f32; 8], 1 of [i16; 16], |a, b, c| "llvm.amdgcn.wmma.f32.16x16x16.bf16"(a, b, c)),
        Wmma12 => amd!((a, b) sums: [f32; 8], 1 of [i16; 8], |a, b, c| "llvm.amdgcn.wmma.f32.16x16x16.bf16"(a, b, c)),
        MmaDeep => nvidia!(a b sums: f32, u32, "llvm.nvvm.mma.m16n8k16.row.col.bf16", a[0, 1, 2, 3], b[0, 2]),
    }
}

elements! {
    i8: i32, dot dot4_i8, |a, b, sums| {
        MfmaBytes => amd!((a, b) sums: [i32; 4], 1 of u64, |a, b, c| "llvm.amdgcn.mfma.i32.16x16x32.i8"(a, b, c, 0, 0, 0)),
        Mfma => amd!((a, b) sums: [i32; 4], 2 of u32, |a, b, c| "llvm.amdgcn.mfma.i32.16x16x16i8"(a, b, c, 0, 0, 0)),
        Wmma11 => amd!((a, b) sums: [i32; 8], 2 of [u32; 4], |a, b, c| "llvm.amdgcn.wmma.i32.16x16x16.iu8"(true, a, true, b, c, false)),
        Wmma12 => amd!((a, b) sums: [i32; 8], 2 of [u32; 2], |a, b, c| "llvm.amdgcn.wmma.i32.16x16x16.iu8"(true, a, true, b, c, false)),
        MmaDeep => nvidia!(a b sums: i32, u32, "llvm.nvvm.mma.m16n8k32.row.col.s8", a[0, 1, 2, 3], b[0, 2]),
    }
    F8E4M3: f32, |a, b, sums| {
        Float8Ocp & MfmaBytes => amd!((a, b) sums: [f32; 4], 1 of u64, |a, b, c| "llvm.amdgcn.mfma.f32.16x16x32.fp8.fp8"(a, b, c, 0, 0, 0)),
        Wmma12 => amd!((a, b) sums: [f32; 8], 2 of [u32; 2], |a, b, c| "llvm.amdgcn.wmma.f32.16x16x16.fp8.fp8"(a, b, c)),
    }
    F8E5M2: f32, |a, b, sums| {
        Float8Ocp & MfmaBytes => amd!((a, b) sums: [f32; 4], 1 of u64, |a, b, c| "llvm.amdgcn.mfma.f32.16x16x32.bf8.bf8"(a, b, c, 0, 0, 0)),
        Wmma12 => amd!((a, b) sums: [f32; 8], 2 of [u32; 2], |a, b, c| "llvm.amdgcn.wmma.f32.16x16x16.bf8.bf8"(a, b, c)),
    }
    F8E4M3Fnuz: f32, |a, b, sums| {
        Float8Fnuz => amd!((a, b) sums: [f32; 4], 1 of u64, |a, b, c| "llvm.amdgcn.mfma.f32.16x16x32.fp8.fp8"(a, b, c, 0, 0, 0)),
    }
    F8E5M2Fnuz: f32, |a, b, sums| {
        Float8Fnuz => amd!((a, b) sums: [f32; 4], 1 of u64, |a, b, c| "llvm.amdgcn.mfma.f32.16x16x32.bf8.bf8"(a, b, c, 0, 0, 0)),
    }
}
