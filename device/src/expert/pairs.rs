//! Two 16-bit floats in one register.

use super::raw::instruction;
use super::{Ability, Operand, has, has_lanes, intrinsic};
use crate::arg::one_leaf;
use crate::{KernelArg, Packer, Plain, Unpacker};
use bytemuck::{Pod, Zeroable};
use core::ops::{Add, Mul, Sub};
use half::{bf16, f16};
use kernarg_abi::{Leaf, Shape};

macro_rules! pair {
    ($name:ident of $half:ident, $dots:ident => $dot:literal) => {
        #[doc = concat!("Two `", stringify!($half), "`, which a GPU works on at once.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[repr(C, align(4))]
        pub struct $name(pub [$half; 2]);

        // SAFETY: two numbers, and no padding.
        unsafe impl Zeroable for $name {}
        // SAFETY: as above.
        unsafe impl Pod for $name {}
        // SAFETY: it is that array.
        unsafe impl Operand for $name {
            const TYPE: &'static str = $half::TYPE;
            const LANES: u32 = 2;
        }
        one_leaf!([] $name, Shape::leaf::<Self>(stringify!($name), Leaf::Number));

        impl $name {
            /// Rounds each to the nearest.
            #[inline(always)]
            pub fn from_f32(values: [f32; 2]) -> Self {
                if has_lanes() {
                    // SAFETY: arithmetic.
                    return unsafe { instruction!(("fptrunc <2 x float> %a0 to $T") (values) -> Self) };
                }
                Self([$half::from_f32(values[0]), $half::from_f32(values[1])])
            }

            /// Widens each, exactly.
            #[inline(always)]
            pub fn to_f32(self) -> [f32; 2] {
                [self.0[0].to_f32(), self.0[1].to_f32()]
            }

            /// `self * factor + addend`. The product is exact. A device with no such instruction
            /// rounds the sum to `f32` first.
            #[inline(always)]
            pub fn mul_add(self, factor: Self, addend: Self) -> Self {
                if has_lanes() {
                    // SAFETY: arithmetic.
                    return unsafe { intrinsic!("llvm.fma"(self, factor, addend) -> Self) };
                }
                let [a, b, c] = [self.to_f32(), factor.to_f32(), addend.to_f32()];
                Self::from_f32([a[0] * b[0] + c[0], a[1] * b[1] + c[1]])
            }

            /// Adds both products with `other` to `sum`. Devices differ in how they round it, and
            /// some take subnormal numbers for zero.
            #[inline(always)]
            pub fn dot(self, other: Self, sum: f32) -> f32 {
                if has(Ability::$dots) {
                    // SAFETY: arithmetic.
                    return unsafe { intrinsic!($dot (self, other, sum, false) -> f32) };
                }
                let [a, b] = [self.to_f32(), other.to_f32()];
                a[0] * b[0] + a[1] * b[1] + sum
            }
        }

        pair!($name: Add add "fadd", Sub sub "fsub", Mul mul "fmul");
    };
    ($name:ident: $($operator:ident $method:ident $opcode:literal),*) => {$(
        impl $operator for $name {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                if has_lanes() {
                    // SAFETY: arithmetic.
                    return unsafe { instruction!(($opcode, " $T %a0, %a1") (self, other) -> Self) };
                }
                let [a, b] = [self.to_f32(), other.to_f32()];
                Self::from_f32([a[0].$method(b[0]), a[1].$method(b[1])])
            }
        }
    )*};
}

pair!(F16x2 of f16, DotF16 => "llvm.amdgcn.fdot2");
pair!(Bf16x2 of bf16, DotBf16 => "llvm.amdgcn.fdot2.f32.bf16");
