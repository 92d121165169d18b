//! The sum of each 256 of `n` floats.

use super::problem::Problem;
use super::{Size, floats};
use kernarg::prelude::*;
use rayon::prelude::*;

#[kernel]
pub fn reduction(mut group: Group, id: WorkgroupId, x: &[f32], mut out: PerGroup<f32>) {
    let part = x.chunks(256).nth(id.x()).unwrap_or_default();
    let sum = group.sum(part, |_, &value| value);
    group.set(&mut out, sum);
}

pub fn problem(size: Size) -> Problem<f32, f32> {
    of_len(size.pick(10_000, 1 << 24))
}

pub fn of_len(n: usize) -> Problem<f32, f32> {
    let x = floats(n, 1);
    Problem {
        n,
        factor: None,
        workgroups: [n.div_ceil(256), 1],
        workgroup: [256, 1],
        expected: x.chunks(256).map(|part| part.iter().copied().map(f64::from).sum()).collect(),
        tolerance: 1e-5,
        inputs: vec![x],
        start: vec![0.0; n.div_ceil(256)],
        launch: |on, grid, _, inputs, out| reduction::launch(on, grid, &inputs[0], out),
        rayon: |_, inputs, out| {
            out.par_iter_mut().zip(inputs[0].par_chunks(256)).for_each(|(out, part)| {
                let ((whole, rest), mut sums) = (part.as_chunks::<16>(), [0.0; 16]);
                for values in whole {
                    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
                }
                *out = sums.iter().chain(rest).sum();
            });
        },
    }
}
