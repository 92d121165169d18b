//! Functions that are one instruction on a GPU.
//!
//! Each is within 4 ulp, but may take a subnormal argument or result for zero.

/// 2 to the power `x`.
#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    approx_exp2(x)
}

/// One over the square root of `x`.
#[inline(always)]
pub fn rsqrt(x: f32) -> f32 {
    approx_rsqrt(x)
}

/// One over `x`.
#[inline(always)]
pub fn recip(x: f32) -> f32 {
    approx_recip(x)
}

hooks! {
    pure_hook fn approx_exp2(x: f32) -> f32 {
        super::exp2(x)
    }

    pure_hook fn approx_rsqrt(x: f32) -> f32 {
        inverse_root(x)
    }

    pure_hook fn approx_recip(x: f32) -> f32 {
        1.0 / x
    }
}

/// `core` has no square root but this, which the optimiser vectorises as a plain one.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn inverse_root(x: f32) -> f32 {
    use core::arch::x86_64::{_mm_cvtss_f32, _mm_set_ss, _mm_sqrt_ss};
    // SAFETY: every x86-64 has SSE.
    1.0 / unsafe { _mm_cvtss_f32(_mm_sqrt_ss(_mm_set_ss(x))) }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn inverse_root(x: f32) -> f32 {
    use super::select;
    // `core` has no square root. Halving the exponent gives 4 bits, and each step doubles them.
    let refine = |y: f32| y + y * (0.5 - 0.5 * (x * y * y));
    let root =
        refine(refine(refine(f32::from_bits(0x5f37_5a86_u32.wrapping_sub(x.to_bits() >> 1)))));
    let positive = select(x < f32::INFINITY, root, 0.0);
    select(
        x.abs() < f32::MIN_POSITIVE,
        f32::INFINITY.copysign(x),
        select(x > 0.0, positive, f32::NAN),
    )
}
