//! Exponentials, the logarithm, and the functions that follow from them.

use super::{FRACTION_BITS, polynomial, select};
use core::f32::consts::{LN_2, LOG2_E};

/// The first bits of ln 2, few enough that its product with any exponent is exact.
const LN_2_HIGH: f32 = 355.0 / 512.0;
const LN_2_LOW: f32 = (core::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;

// A GPU has instructions for these.
hooks! {
    /// e to the power `x`, within 2 ulp.
    pub pure_hook fn exp(x: f32) -> f32 {
        let (power, rest) = reduce(clamp(x, -105.0, 89.0));
        scale(1.0 + rest, power)
    }

    /// 2 to the power `x`, within 2 ulp.
    pub pure_hook fn exp2(x: f32) -> f32 {
        let x = clamp(x, -151.0, 129.0);
        let power = nearest(x);
        let terms = [1.0, LN_2, 0.240_226_48, 0.055_503_6, 0.009_618_506, 0.001_339_080_6, 0.000_153_264_61];
        scale(polynomial(x - power as f32, terms), power)
    }

    /// The natural logarithm, within 3 ulp.
    pub pure_hook fn ln(x: f32) -> f32 {
        const SHIFT: i32 = FRACTION_BITS as i32;
        let is_subnormal = x < f32::MIN_POSITIVE;
        let bits = select(is_subnormal, x * power_of_two(SHIFT), x).to_bits() as i32;
        // What is left after this power of two lies between 2/3 and 4/3.
        let power = bits.wrapping_sub((2.0_f32 / 3.0).to_bits() as i32) >> SHIFT;
        let rest = f32::from_bits(bits.wrapping_sub(power << SHIFT) as u32) - 1.0;
        let power = (power - select(is_subnormal, SHIFT, 0)) as f32;
        let terms = [
            -0.5, 0.333_332_15, -0.249_998_03, 0.200_104_37, -0.166_802_88, 0.140_055_02,
            -0.121_865_49, 0.139_858_56, -0.128_830_98,
        ];
        let small = rest * rest * polynomial(rest, terms) + power * LN_2_LOW;
        let finite = power * LN_2_HIGH + (rest + small);
        let not_positive = select(x == 0.0, f32::NEG_INFINITY, f32::NAN);
        select(x > 0.0, select(x < f32::INFINITY, finite, x), not_positive)
    }
}

/// The hyperbolic tangent, within 3 ulp.
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    let (power, rest) = reduce(2.0 * clamp(x.abs(), 0.0, 10.0));
    let factor = power_of_two(power);
    let exp_m1 = factor * rest + (factor - 1.0);
    (exp_m1 / (exp_m1 + 2.0)).copysign(x)
}

/// The error function, within 2 ulp.
#[inline(always)]
pub fn erf(x: f32) -> f32 {
    let size = clamp(x.abs(), 0.0, 4.0);
    let near = [
        0.128_379_17,
        -0.376_126_3,
        0.112_836_18,
        -0.026_855_126,
        0.005_190_734,
        -0.000_803_076_14,
        0.000_079_203_68,
    ];
    let ln_of_complement = [
        -1.849_605_6,
        -2.638_962_7,
        -0.843_172_4,
        -0.041_262_165,
        0.009_452_44,
        -0.001_480_679_1,
        0.000_089_924_8,
    ];
    let near = size + size * polynomial(size * size, near);
    let far = 1.0 - exp(polynomial(size - 1.0, ln_of_complement));
    select(size < 1.0, near, far).copysign(x)
}

/// Keeps a NaN, in one instruction for each side.
#[inline(always)]
fn clamp(x: f32, low: f32, high: f32) -> f32 {
    let x = select(x < low, low, x);
    select(x > high, high, x)
}

/// Rounds by an addition that pushes the fraction out. `as` would have to saturate.
#[inline(always)]
fn nearest(x: f32) -> i32 {
    const SHIFTER: f32 = (3 << (FRACTION_BITS - 1)) as f32;
    (x + SHIFTER).to_bits().wrapping_sub(SHIFTER.to_bits()) as i32
}

/// Gives `power` and `rest` for which e^x is 2^power × (1 + rest).
#[inline(always)]
fn reduce(x: f32) -> (i32, f32) {
    let power = nearest(x * LOG2_E);
    let x = x - power as f32 * LN_2_HIGH - power as f32 * LN_2_LOW;
    let terms = [0.499_999_97, 0.166_665_46, 0.041_667_435, 0.008_366_277, 0.001_387_072_6];
    (power, x + x * x * polynomial(x, terms))
}

#[inline(always)]
fn power_of_two(power: i32) -> f32 {
    f32::from_bits((power.wrapping_add(f32::MAX_EXP - 1) as u32) << FRACTION_BITS)
}

/// Takes two steps, so that a result can be subnormal or overflow.
#[inline(always)]
fn scale(x: f32, power: i32) -> f32 {
    x * power_of_two(power >> 1) * power_of_two(power - (power >> 1))
}
