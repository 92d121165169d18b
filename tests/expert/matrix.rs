//! Products of fragments, for each type of element.

use crate::{assert_fails_with, device, words};
use half::{bf16, f16};
use kernarg::Plain;
use kernarg::expert::{Accumulator, Element, F8E4M3, F8E4M3Fnuz, F8E5M2, F8E5M2Fnuz, Fragment};
use kernarg::prelude::*;

/// Rows start at odd addresses.
const STRIDE: usize = 37;

/// `b` is read column by column.
#[kernel(workgroup = 64, instances(f16, bf16, i8, F8E4M3, F8E5M2, F8E4M3Fnuz, F8E5M2Fnuz))]
pub fn product<T: Element>(
    mut group: Group,
    a: &[T],
    b: &[T],
    start: &[T::Sum],
    mut c: GroupTile<T::Sum, 16, 16>,
) {
    group.waves(c.wave_tiles::<16, 16>(), |wave, mut c| {
        let mut sums = Accumulator::splat(start[0]);
        sums.update(wave, |[row, column], sum| *sum = start[16 * row + column]);
        let b = Fragment::from_fn(wave, |row, column| b[16 * column + row]);
        sums.add_product(wave, &Fragment::load(wave, a, STRIDE), &b);
        c.store(wave, [0, 0], &sums, |sum| sum);
    });
}

fn check<T: Element<Sum: Plain + From<i16> + PartialEq + std::fmt::Debug> + Plain>(
    convert: fn(f32) -> T,
) {
    let numbers = |len| words(len).iter().map(|word| (word % 15) as i16 - 7).collect::<Vec<_>>();
    let (device, a, b, start) =
        (device(), numbers(15 * STRIDE + T::DEPTH), numbers(16 * T::DEPTH), numbers(257));
    let upload =
        |x: &[i16]| device.upload(&Vec::from_iter(x.iter().map(|&x| convert(x.into())))).unwrap();
    let sums = device.upload(&Vec::from_iter(start.iter().map(|&x| x.into()))).unwrap();
    for (rows, columns) in [(16, 16), (13, 9)] {
        let run = |a: &[i16]| {
            let mut c = device.zeros(rows * columns)?;
            let matrix = c.matrix_mut(rows, columns)?;
            product::<T>::launch(
                &device,
                Grid::workgroups([1, 1]),
                &upload(a),
                &upload(&b),
                &sums,
                matrix,
            )?;
            c.to_vec()
        };
        let expected = (0..rows * columns).map(|at| {
            let (row, column) = (at / columns, at % columns);
            let products = (0..T::DEPTH).map(|k| a[row * STRIDE + k] * b[16 * k + column]);
            (start[16 * row + column] + products.sum::<i16>()).into()
        });
        assert_eq!(run(&a).unwrap(), expected.collect::<Vec<T::Sum>>());
        assert_fails_with(run(&a[1..]), &["past the end", "matrix.rs"]);
    }
}

#[test]
fn of_f16() {
    check(f16::from_f32);
}

#[test]
fn of_bf16() {
    check(bf16::from_f32);
}

#[test]
fn of_i8() {
    check(|x| x as i8);
}

#[test]
fn of_ocp_floats() {
    check(F8E4M3::from_f32);
    check(F8E5M2::from_f32);
}

#[test]
fn of_fnuz_floats() {
    check(F8E4M3Fnuz::from_f32);
    check(F8E5M2Fnuz::from_f32);
}
