//! `y += a * x` on `n` floats.

use super::problem::Problem;
use super::{Size, floats};
use kernarg::prelude::*;
use rayon::prelude::*;

const A: f32 = 0.75;

#[kernel]
pub fn saxpy(id: GlobalId, a: f32, x: &[f32], mut y: Each<f32>) {
    *y += a * x[id.x()];
}

pub fn problem(size: Size) -> Problem<f32, f32> {
    let n = size.pick(10_000, 1 << 24);
    let (x, y) = (floats(n, 1), floats(n, 2));
    Problem {
        n,
        factor: Some(A),
        workgroups: [n.div_ceil(256), 1],
        workgroup: [256, 1],
        expected: x
            .iter()
            .zip(&y)
            .map(|(&x, &y)| f64::from(A) * f64::from(x) + f64::from(y))
            .collect(),
        tolerance: 1e-6,
        inputs: vec![x],
        start: y,
        launch: |on, grid, _, inputs, y| saxpy::launch(on, grid, A, &inputs[0], y),
        rayon: |_, inputs, y| {
            y.par_chunks_mut(1 << 14).zip(inputs[0].par_chunks(1 << 14)).for_each(|(y, x)| {
                y.iter_mut().zip(x).for_each(|(y, x)| *y += A * x);
            });
        },
    }
}
