//! The softmax of each row of `n` by `n` floats, with a workgroup for each row.

use super::problem::Problem;
use super::{Size, floats};
use kernarg::prelude::*;
use rayon::prelude::*;

#[kernel]
pub fn softmax(mut group: Group, id: WorkgroupId, n: usize, x: &[f32], mut out: PerGroup<[f32]>) {
    let row = &x[id.x() * n..][..n];
    let largest = group.reduce(row, f32::NEG_INFINITY, |_, &value| value, f32::max);
    let sum = group.sum((&mut out, row), |_, (out, value)| {
        *out = kernarg::math::exp(value - largest);
        *out
    });
    let scale = 1.0 / sum;
    group.phase(&mut out, |_, out| *out *= scale);
}

pub fn problem(size: Size) -> Problem<f32, f32> {
    let n = size.pick(50, 3000);
    let x: Vec<_> = floats(n * n, 1).iter().map(|value| 8.0 * value - 4.0).collect();
    let expected = x.chunks(n).flat_map(|row| {
        let powers = row.iter().map(|&value| f64::from(value).exp());
        let sum: f64 = powers.clone().sum();
        powers.map(move |power| power / sum)
    });
    Problem {
        n,
        factor: None,
        workgroups: [n, 1],
        workgroup: [256, 1],
        expected: expected.collect(),
        tolerance: 1e-5,
        inputs: vec![x],
        start: vec![0.0; n * n],
        launch: |on, grid, n, inputs, out| {
            softmax::launch(on, grid, n, &inputs[0], out.chunks_mut(n)?)
        },
        rayon: |n, inputs, out| {
            out.par_chunks_mut(n).zip(inputs[0].par_chunks(n)).for_each(|(out, row)| {
                let largest = row.iter().copied().fold(f32::NEG_INFINITY, f32::max);
                out.iter_mut().zip(row).for_each(|(out, value)| *out = (value - largest).exp());
                let scale = 1.0 / out.iter().sum::<f32>();
                out.iter_mut().for_each(|out| *out *= scale);
            });
        },
    }
}
