//! The sine and cosine of any `f32`, with no table in memory.

use super::{FRACTION_BITS, polynomial, select};
use core::f32::consts::{FRAC_PI_2, FRAC_PI_4};

/// The bits of 2/π. The point follows the first word.
const TWO_OVER_PI: [u32; 8] =
    [0, 0xa2f9_836e, 0x4e44_1529, 0xfc27_57d1, 0xf534_ddc0, 0xdb62_9599, 0x3c43_9041, 0xfe51_63ab];

/// The sine of `x` radians, within 4 ulp.
#[inline(always)]
pub fn sin(x: f32) -> f32 {
    sin_cos(x).0
}

/// The cosine of `x` radians, within 4 ulp.
#[inline(always)]
pub fn cos(x: f32) -> f32 {
    sin_cos(x).1
}

/// [`sin`] and [`cos`], for the cost of one.
#[inline(always)]
pub fn sin_cos(x: f32) -> (f32, f32) {
    let size = x.abs();
    let (quarters, angle) = reduce(size);
    let quarters = select(size < FRAC_PI_4, 0, quarters);
    let angle = select(size < FRAC_PI_4, size, select(x.is_finite(), angle, f32::NAN));
    let square = angle * angle;
    let odd = [-0.166_666_55, 0.008_332_191, -0.000_195_186];
    let sin = angle + angle * square * polynomial(square, odd);
    let cos = polynomial(square, [1.0, -0.5, 0.041_666_646, -0.001_388_730_1, 0.000_024_430_661]);
    let turned = |quarters: u32, sign: u32| {
        let flip = (quarters << 30 ^ sign) & 1 << 31;
        f32::from_bits(select(quarters & 1 == 0, sin, cos).to_bits() ^ flip)
    };
    (turned(quarters, x.to_bits()), turned(quarters + 1, 0))
}

/// The nearest number of quarter turns, modulo four, and the angle beyond them, for `x` from ½ up.
///
/// This is Payne and Hanek's method: bits of 2/π that would only add whole turns are skipped.
#[inline(always)]
fn reduce(x: f32) -> (u32, f32) {
    let significand = u64::from(x.to_bits() & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS);
    let skipped = (x.to_bits() >> FRACTION_BITS).wrapping_sub(120);
    let [high, middle, low] = [window(skipped, 0), window(skipped, 1), window(skipped, 2)];
    let turns = ((significand * high) << 32)
        .wrapping_add(significand * middle)
        .wrapping_add((significand * low) >> 32);
    let quarters = (turns.wrapping_add(1 << 61) >> 62) as u32;
    // Pieces of 22 bits convert exactly.
    let (rest, step) = ((turns << 2) as i64, 1.0 / (1 << 22) as f32);
    let first = (rest >> 32) as i32 >> 10;
    let [second, third] = [(rest >> 20) as i32 & 0x3f_ffff, (rest << 2) as i32 & 0x3f_ffff];
    let sum = first as f32 + second as f32 * step + third as f32 * (step * step);
    (quarters, sum * (step * FRAC_PI_2))
}

/// Word `index` of 2/π, after `skipped` bits.
#[inline(always)]
fn window(skipped: u32, index: usize) -> u64 {
    let word = |index: usize| {
        let pair = |at: usize| select(skipped & 32 == 0, TWO_OVER_PI[at], TWO_OVER_PI[at + 1]);
        let early = select(skipped & 64 == 0, pair(index), pair(index + 2));
        select(skipped & 128 == 0, early, TWO_OVER_PI[index + 4])
    };
    u64::from(word(index) << (skipped & 31) | word(index + 1) >> 1 >> (!skipped & 31))
}
