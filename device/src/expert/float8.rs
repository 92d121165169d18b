//! 8-bit floats. The same byte is another number in OCP's encodings and in gfx942's FNUZ ones.

use super::{Ability, has, intrinsic};
use crate::arg::one_leaf;
use crate::{KernelArg, Packer, Plain, Unpacker};
use bytemuck::{Pod, Zeroable};
use core::fmt;
use kernarg_abi::{Leaf, Shape};

const SIGN: u8 = 0x80;
/// The bits of an `f32`'s fraction, and the bias of its exponent.
const WIDE_FRACTION: u32 = 23;
const WIDE_BIAS: u32 = 127;

#[derive(Clone, Copy)]
struct Encoding {
    fraction: u32,
    bias: u32,
    /// The largest finite number.
    max: u8,
    infinity: Option<u8>,
    /// If this is [`SIGN`], there is no negative zero.
    nan: u8,
}

impl Encoding {
    /// The `f32` whose last bit is worth as much as that of a subnormal number.
    #[inline(always)]
    const fn subnormal_base(self) -> f32 {
        f32::from_bits((WIDE_BIAS + WIDE_FRACTION + 1 - self.bias - self.fraction) << WIDE_FRACTION)
    }

    #[inline(always)]
    const fn widen(self, bits: u8) -> f32 {
        // Each case is computed first, so that a GPU selects and does not branch.
        let (size, base) = ((bits & !SIGN) as u32, self.subnormal_base());
        let subnormal = (f32::from_bits(base.to_bits() | size) - base).to_bits();
        let rebiased = size.wrapping_add((WIDE_BIAS - self.bias) << self.fraction);
        let normal = rebiased << (WIDE_FRACTION - self.fraction);
        let finite = if size >> self.fraction == 0 { subnormal } else { normal };
        let is_infinite = matches!(self.infinity, Some(infinity) if size == infinity as u32);
        let special = if is_infinite { f32::INFINITY } else { f32::NAN }.to_bits();
        let is_special = (size > self.max as u32) | (bits == self.nan);
        f32::from_bits(if is_special { special } else { finite } | ((bits & SIGN) as u32) << 24)
    }

    /// `value` is within the finite range.
    #[inline(always)]
    fn narrow(self, value: f32) -> u8 {
        let (size, base) = (value.abs(), self.subnormal_base());
        let rounded = if size < self.widen(1 << self.fraction) {
            (size + base).to_bits() as u8
        } else {
            let (bits, dropped) = (size.to_bits(), WIDE_FRACTION - self.fraction);
            let below_half = (1 << (dropped - 1)) - 1;
            let kept = bits.wrapping_add(below_half + (bits >> dropped & 1)) >> dropped;
            kept.wrapping_sub((WIDE_BIAS - self.bias) << self.fraction) as u8
        };
        let has_sign = value.is_sign_negative() && (rounded != 0 || self.nan != SIGN);
        if has_sign { rounded | SIGN } else { rounded }
    }
}

macro_rules! floats {
    ($($(#[$doc:meta])* $name:ident: $encoding:expr, $ability:ident => $widen:literal $narrow:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default)]
        #[repr(transparent)]
        pub struct $name(u8);

        // SAFETY: every byte is a value.
        unsafe impl Zeroable for $name {}
        // SAFETY: as above.
        unsafe impl Pod for $name {}
        one_leaf!([] $name, Shape::leaf::<Self>(stringify!($name), Leaf::Number));

        impl $name {
            const ENCODING: Encoding = $encoding;
            /// The largest finite number.
            pub const MAX: f32 = Self::ENCODING.widen(Self::ENCODING.max);

            /// The number with this encoding.
            #[inline(always)]
            pub const fn from_bits(bits: u8) -> Self {
                Self(bits)
            }

            /// Its encoding.
            #[inline(always)]
            pub const fn to_bits(self) -> u8 {
                self.0
            }

            /// Rounds to the nearest, ties to even. What is larger than [`Self::MAX`] becomes that.
            #[inline(always)]
            pub fn from_f32(value: f32) -> Self {
                let finite = value.max(-Self::MAX).min(Self::MAX);
                Self(if value.is_nan() {
                    Self::ENCODING.nan
                } else if has(Ability::$ability) {
                    // SAFETY: arithmetic.
                    unsafe { intrinsic!($narrow (finite, finite, 0, false) -> u32) as u8 }
                } else {
                    Self::ENCODING.narrow(finite)
                })
            }

            /// Widens it, exactly.
            #[inline(always)]
            pub fn to_f32(self) -> f32 {
                if has(Ability::$ability) {
                    // SAFETY: arithmetic.
                    unsafe { intrinsic!($widen (u32::from(self.0), 0) -> f32) }
                } else {
                    Self::ENCODING.widen(self.0)
                }
            }
        }

        impl From<$name> for f32 {
            #[inline(always)]
            fn from(value: $name) -> f32 {
                value.to_f32()
            }
        }

        impl PartialEq for $name {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.to_f32().fmt(f)
            }
        }
    )*};
}

floats! {
    /// OCP's E4M3, as gfx950, gfx12 and NVIDIA have it: up to 448, with no infinity.
    F8E4M3: Encoding { fraction: 3, bias: 7, max: 0x7e, infinity: None, nan: 0x7f },
        Float8Ocp => "llvm.amdgcn.cvt.f32.fp8" "llvm.amdgcn.cvt.pk.fp8.f32";
    /// OCP's E5M2, as gfx950, gfx12 and NVIDIA have it: up to 57344, with infinities.
    F8E5M2: Encoding { fraction: 2, bias: 15, max: 0x7b, infinity: Some(0x7c), nan: 0x7f },
        Float8Ocp => "llvm.amdgcn.cvt.f32.bf8" "llvm.amdgcn.cvt.pk.bf8.f32";
    /// gfx942's E4M3: up to 240, with no infinity and no negative zero.
    F8E4M3Fnuz: Encoding { fraction: 3, bias: 8, max: 0x7f, infinity: None, nan: SIGN },
        Float8Fnuz => "llvm.amdgcn.cvt.f32.fp8" "llvm.amdgcn.cvt.pk.fp8.f32";
    /// gfx942's E5M2: up to 57344, with no infinity and no negative zero.
    F8E5M2Fnuz: Encoding { fraction: 2, bias: 16, max: 0x7f, infinity: None, nan: SIGN },
        Float8Fnuz => "llvm.amdgcn.cvt.f32.bf8" "llvm.amdgcn.cvt.pk.bf8.f32";
}
