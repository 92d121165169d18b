//! Maths on `f32` without branches or calls, so that a loop over work-items vectorises on the CPU.
//!
//! `f32`'s own methods work in a body too, but on the CPU most of them call the C library, one
//! value at a time. Each bound here is in units in the last place (ulp) of the exact result, and
//! holds for every input on every back end. Infinities, NaN and signed zeros give what `f32`'s
//! methods give.

pub mod approx;
mod exponential;
mod trigonometric;
#[cfg(feature = "half")]
mod wide;

pub use exponential::{erf, exp, exp2, ln, tanh};
pub use trigonometric::{cos, sin, sin_cos};
#[cfg(feature = "half")]
pub use wide::{Narrow, Wide};

/// The bits of an `f32` below its exponent.
const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// The polynomial with these coefficients, lowest first. Each set here is a minimax fit.
#[inline(always)]
fn polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let (mut sum, mut index) = (coefficients[N - 1], N - 1);
    while index > 0 {
        index -= 1;
        sum = sum * x + coefficients[index];
    }
    sum
}

/// Both values are computed first, which leaves the optimiser no branch.
#[inline(always)]
fn select<T: Copy>(condition: bool, then: T, otherwise: T) -> T {
    core::hint::select_unpredictable(condition, then, otherwise)
}
