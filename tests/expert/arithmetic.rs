//! Packed arithmetic, against the same sums written out.

use crate::{device, words};
use half::{bf16, f16};
use kernarg::expert::{self, Bf16x2, F16x2};
use kernarg::prelude::*;

#[kernel]
pub fn packed(id: GlobalId, x: &[[u32; 3]], mut out: Each<[u32; 5]>) {
    let [a, b, c] = x[id.x()];
    *out = [
        expert::dot4_i8(a, b, c as i32) as u32,
        expert::dot4_u8(a, b, c),
        expert::dot8_i4(a, b, c as i32) as u32,
        expert::dot8_u4(a, b, c),
        expert::permute_bytes(a, b, c),
    ];
}

fn dot(bits: u32, signed: bool, [a, b, sum]: [u32; 3]) -> u32 {
    let part = |word: u32, at: u32| {
        let value = i64::from(word >> at) % (1 << bits);
        if signed && value >= 1 << (bits - 1) { value - (1 << bits) } else { value }
    };
    let products = (0..32).step_by(bits as usize).map(|at| part(a, at) * part(b, at));
    (products.sum::<i64>() + i64::from(sum)) as u32
}

#[test]
fn dots_and_permutes_are_exact() {
    let (device, x) = (device(), words(3 * 100));
    let x: &[[u32; 3]] = bytemuck::cast_slice(&x);
    let mut out = device.zeros(x.len()).unwrap();
    packed::launch(&device, Grid::cover(x.len()), &device.upload(x).unwrap(), &mut out).unwrap();
    for (&x, out) in x.iter().zip(out.to_vec().unwrap()) {
        let bytes: [u8; 12] = bytemuck::cast(x);
        let picked = u32::from_le_bytes(x[2].to_le_bytes().map(|at| bytes[at as usize % 8]));
        assert_eq!(
            out,
            [dot(8, true, x), dot(8, false, x), dot(4, true, x), dot(4, false, x), picked]
        );
    }
}

#[kernel]
pub fn pairs(id: GlobalId, x: &[[[f32; 2]; 3]], mut out: Each<[[[f32; 2]; 5]; 2]>) {
    macro_rules! results {
        ($pair:ident) => {{
            let [a, b, c] = x[id.x()].map($pair::from_f32);
            let [sum, difference, product, both] =
                [a + b, a - b, a * b, a.mul_add(b, c)].map($pair::to_f32);
            [sum, difference, product, both, [a.dot(b, 0.5); 2]]
        }};
    }
    *out = [results!(F16x2), results!(Bf16x2)];
}

#[test]
fn pairs_round_as_their_halves_do() {
    // Sums and products of these are exact in `f32`, and most are not in 16 bits.
    let x: Vec<_> = words(6 * 64).iter().map(|word| (word % 500) as f32 / 4.0 - 60.0).collect();
    let (device, x): (_, &[[[f32; 2]; 3]]) = (device(), bytemuck::cast_slice(&x));
    let mut out = device.zeros(x.len()).unwrap();
    pairs::launch(&device, Grid::cover(x.len()), &device.upload(x).unwrap(), &mut out).unwrap();
    let roundings: [fn(f32) -> f32; 2] =
        [|x| f16::from_f32(x).into(), |x| bf16::from_f32(x).into()];
    for (x, out) in x.iter().zip(out.to_vec().unwrap()) {
        let expected = roundings.map(|round| {
            let [a, b, c] = x.map(|pair| pair.map(round));
            let each =
                |of: fn(f32, f32, f32) -> f32| [0, 1].map(|at| round(of(a[at], b[at], c[at])));
            let dot = a[0] * b[0] + a[1] * b[1] + 0.5;
            [
                each(|a, b, _| a + b),
                each(|a, b, _| a - b),
                each(|a, b, _| a * b),
                each(f32::mul_add),
                [dot; 2],
            ]
        });
        assert_eq!(out, expected, "{x:?}");
    }
}

#[test]
fn unrolled_loops_take_each_step_once() {
    #[kernel]
    fn steps(id: GlobalId, mut out: Each<[u64; 2]>) {
        let mut hashes = [0_u64; 2];
        expert::unroll::<37>(|at| hashes[0] = hashes[0].wrapping_mul(31).wrapping_add(at as u64));
        expert::unroll_by::<4>(3..id.x(), |at| {
            hashes[1] = hashes[1].wrapping_mul(31).wrapping_add(at as u64)
        });
        *out = hashes;
    }
    let device = device();
    let mut out = device.zeros(20).unwrap();
    steps::launch(&device, Grid::cover(20), &mut out).unwrap();
    let hash = |range: std::ops::Range<u64>| {
        range.fold(0, |hash: u64, at| hash.wrapping_mul(31).wrapping_add(at))
    };
    assert_eq!(
        out.to_vec().unwrap(),
        Vec::from_iter((0..20).map(|end| [hash(0..37), hash(3..end)]))
    );
}
