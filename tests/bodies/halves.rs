//! `f16` rounds at each operation, and `Wide` once.

use crate::{code, map, seeded};
use half::{bf16, f16};
use kernarg::math::Wide;
use kernarg::prelude::*;

fn finite(bits: u16) -> f16 {
    Some(f16::from_bits(bits)).filter(|half| half.is_finite()).unwrap_or(f16::MAX)
}

/// One pattern stands for every NaN.
fn bits(half: f16) -> u16 {
    if half.is_nan() { f16::NAN } else { half }.to_bits()
}

same_as_host! {
    every_operation_rounds: operations([u16; 3]) -> [u16; 8], seeded(256, |random| {
        let near = random.u16(..);
        [near, near.wrapping_add(random.u16(..0x900)), random.u16(..)]
    });
}

fn operations(x: [u16; 3]) -> [u16; 8] {
    let [a, b, c] = x.map(finite);
    let through_bf16 = (bf16::from_f32(a.into()) * bf16::from_f32(b.into())).to_f32();
    let narrowed = f16::from_f32(a.to_f32() * 1.000_3);
    [a + b, a - b, a * b, a / b, a % b, a * b + c, narrowed, f16::from_f32(through_bf16)].map(bits)
}

#[kernel(workgroup = 64)]
fn both_ways(id: GlobalId, x: &[[f16; 3]], mut y: Each<[u16; 4]>) {
    let [a, b, c] = x[id.x()];
    let terms = || std::iter::repeat_n(f16::ONE, id.x() + 4).chain([c]).rev();
    let sums = (terms().fold(f16::ZERO, |sum, term| sum + term), terms().sum::<Wide<f16>>());
    *y = [a * b - c, (Wide::from(a) * b - c).round(), sums.0, sums.1.round()].map(bits);
}

#[test]
fn wide_keeps_what_f16_loses() {
    // 47 × 47 is 2209, and above 2048 an `f16` is even.
    let input = [47.0, 47.0, 2208.0].map(f16::from_f32);
    let output = map(&[input], |on, grid, x, y| both_ways::launch(on, grid, x, y))[0];
    assert_eq!(output.map(|it| f16::from_bits(it).to_f32()), [0.0, 1.0, 2208.0, 2212.0]);
}

#[test]
fn a_gpu_computes_in_f16_itself() {
    let Some(ptx) = code(both_ways::code_object, Target::Sm75) else { return };
    let ptx = str::from_utf8(ptx).unwrap();
    assert!(ptx.contains("mul.rn.f16") && !ptx.contains("fma."), "{ptx}");
}
