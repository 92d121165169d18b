//! Each function is within the bound that docs/bodies.md states.

use crate::{map, seeded};
use kernarg::math::{self, approx};
use kernarg::prelude::*;
use std::collections::BTreeMap;

/// How many random inputs join the special ones.
const SAMPLES_VARIABLE: &str = "KERNARG_TEST_SAMPLES";

fn inputs(any_float: fn(u64) -> f64) -> Vec<[f64; 2]> {
    let special = [0.0, 1.0, 0.5, 2.0, 2.5, 88.7, 103.0, 1e-40, 3e38, f64::INFINITY, f64::NAN];
    let special: Vec<_> = special.into_iter().flat_map(|it| [it, -it]).collect();
    let count = std::env::var(SAMPLES_VARIABLE).map_or(2000, |count| count.parse().unwrap());
    let mut pairs = seeded(count, |random| {
        [(); 2].map(|()| match random.u8(..4) {
            0 => any_float(random.u64(..)),
            1 => random.f64() * 2.0 - 1.0,
            _ => (random.f64() - 0.5) * f64::from(1 << random.u8(..9)),
        })
    });
    for turn in [0, 3, 8] {
        pairs.extend(special.iter().zip(special.iter().cycle().skip(turn)).map(|(&a, &b)| [a, b]));
    }
    pairs
}

trait Float: Copy + Into<f64> + std::fmt::Debug {
    const EPSILON: f64;
    const SMALLEST_NORMAL: f64;
    fn nearest(value: f64) -> Self;
    fn from_any_bits(bits: u64) -> f64;

    /// How far it is from `exact`, in units in the last place.
    fn error(self, exact: f64) -> f64 {
        let (value, rounded) = (self.into(), Self::nearest(exact).into());
        if value.to_bits() == rounded.to_bits() || value.is_nan() && exact.is_nan() {
            return 0.0;
        }
        if !value.is_finite() || !rounded.is_finite() || exact == 0.0 {
            return f64::INFINITY;
        }
        let binade = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits());
        (value - exact).abs() / (binade.max(Self::SMALLEST_NORMAL) * Self::EPSILON)
    }
}

macro_rules! floats {
    ($($float:ident),*) => {$(
        impl Float for $float {
            const EPSILON: f64 = $float::EPSILON as f64;
            const SMALLEST_NORMAL: f64 = $float::MIN_POSITIVE as f64;

            fn nearest(value: f64) -> Self {
                value as _
            }

            fn from_any_bits(bits: u64) -> f64 {
                $float::from_bits(bits as _).into()
            }
        }
    )*};
}

floats!(f32, f64);

/// Rows of a bound, what the kernel computes of `$a` and `$b`, and what the host computes of them
/// as `$reference`s if that is written otherwise.
macro_rules! within {
    ($test:ident($a:ident, $b:ident: $float:ty => $reference:ty) $(unless $skip:expr;)? [$($bound:literal: $ours:expr $(=> $theirs:expr)?,)*]) => {
        #[test]
        #[allow(unused_variables, clippy::unnecessary_cast, clippy::useless_conversion)]
        fn $test() {
            const ROWS: &[(f64, &str)] = &[$(($bound as f64, stringify!($ours))),*];
            #[kernel(workgroup = 64)]
            fn apply(id: GlobalId, x: &[[$float; 2]], mut y: Each<[$float; ROWS.len()]>) {
                let [$a, $b] = x[id.x()];
                *y = [$($ours),*];
            }
            let inputs = inputs(<$float>::from_any_bits);
            let inputs: Vec<_> = inputs.iter().map(|pair| pair.map(<$float>::nearest)).collect();
            let outputs = map(&inputs, |on, grid, x, y| apply::launch(on, grid, x, y));
            let mut beyond = BTreeMap::new();
            for (input, output) in inputs.into_iter().zip(outputs) {
                let [$a, $b] = input.map(<$reference>::from);
                let exact = [$(within!(@first $($theirs,)? $ours)),*].map(f64::from);
                for (((bound, name), value), exact) in ROWS.iter().zip(output).zip(exact) {
                    let error = value.error(exact);
                    if error > *bound $(&& !$skip(f64::from($a), exact))? {
                        beyond.insert(name, format!("of {input:?}: {value:?}, {error} ulp from {exact:?}"));
                    }
                }
            }
            assert!(beyond.is_empty(), "{beyond:#?}");
        }
    };
    (@first $first:expr $(, $rest:expr)?) => { $first };
}

/// `std` writes some methods in Rust, over others. Those are compared in their own precision.
macro_rules! methods {
    ($float:ident: $exact:ident, $composed:ident, $approximate:ident) => {
        within!($exact(a, b: $float => $float) [
            0: a + b, 0: a * b + a, 0: a / b, 0: a % b, 0: a.recip(), 0: a.sqrt(), 0: a.mul_add(b, a),
            0: a.floor(), 0: a.ceil(), 0: a.round(), 0: a.round_ties_even(), 0: a.trunc(), 0: a.fract(),
            0: a.abs(), 0: a.signum(), 0: a.copysign(b), 0: a.min(b) + 0.0, 0: a.max(b) + 0.0,
            0: a.clamp(-1.0, 2.0), 0: a.midpoint(b), 0: a.div_euclid(b), 0: a.rem_euclid(b),
            0: a.to_degrees(), 0: a.to_radians(), 0: a.next_up(), 0: a.next_down(), 0: a.powi(b as i32),
            0: a as i64 as $float, 0: a as u32 as $float, 0: a.total_cmp(&b) as i8 as $float,
            0: a.classify() as u8 as $float,
        ]);
        within!($composed(a, b: $float => $float) [
            4: a.asinh(), 4: a.acosh(), 4: a.atanh(), 8: a.log(b),
        ]);
        within!($approximate(a, b: $float => f64) [
            2: a.exp(), 2: a.exp2(), 2: a.exp_m1(), 3: a.ln(), 3: a.log2(), 3: a.log10(), 2: a.ln_1p(),
            2: a.powf(b), 4: a.cbrt(), 2: a.hypot(b), 2: a.sin_cos().0, 2: a.cos(), 2: a.tan(),
            2: a.asin(), 2: a.acos(), 2: a.atan(), 2: a.atan2(b), 3: a.sinh(), 3: a.cosh(), 3: a.tanh(),
        ]);
    };
}

methods!(f32: exact_methods_of_f32, composed_methods_of_f32, functions_of_f32);
methods!(f64: exact_methods_of_f64, composed_methods_of_f64, functions_of_f64);

within!(branch_free_functions(a, b: f32 => f64) [
    2: math::exp(a) => a.exp(),
    2: math::exp2(a) => a.exp2(),
    3: math::ln(a) => a.ln(),
    3: math::tanh(a) => a.tanh(),
    2: math::erf(a) => libm::erf(a),
    4: math::sin(a) => a.sin(),
    4: math::cos(a) => a.cos(),
]);

fn is_subnormal(input: f64, result: f64) -> bool {
    (input as f32).is_subnormal() || (result as f32).is_subnormal()
}

within!(approximate_functions(a, b: f32 => f64) unless is_subnormal; [
    4: approx::exp2(a) => a.exp2(),
    4: approx::rsqrt(a) => a.sqrt().recip(),
    4: approx::recip(a) => a.recip(),
]);
