//! A five-point stencil on `n` by `n` cells. The input has a border of one cell.

use super::problem::Problem;
use super::{Size, floats};
use kernarg::prelude::*;
use rayon::prelude::*;

#[kernel(workgroup = [64, 4])]
pub fn stencil(id: GlobalId, n: usize, x: &[f32], mut out: Strided<f32>) {
    let width = n + 2;
    let at = (id.y() + 1) * width + id.x() + 1;
    *out = 0.2 * (x[at - width] + x[at - 1] + x[at] + x[at + 1] + x[at + width]);
}

pub fn problem(size: Size) -> Problem<f32, f32> {
    let n = size.pick(100, 4000);
    let (width, x) = (n + 2, floats((n + 2) * (n + 2), 1));
    let mean = |at: usize| {
        [at - width, at - 1, at, at + 1, at + width].map(|at| f64::from(x[at]) / 5.0).iter().sum()
    };
    Problem {
        n,
        factor: None,
        workgroups: [n.div_ceil(64), n.div_ceil(4)],
        workgroup: [64, 4],
        expected: (0..n * n).map(|cell| mean((cell / n + 1) * width + cell % n + 1)).collect(),
        tolerance: 1e-6,
        inputs: vec![x],
        start: vec![0.0; n * n],
        launch: |on, grid, n, inputs, out| {
            stencil::launch(on, grid, n, &inputs[0], out.matrix_mut(n, n)?)
        },
        rayon: |n, inputs, out| {
            out.par_chunks_mut(n).enumerate().for_each(|(y, out)| {
                let [above, row, below] =
                    [0, 1, 2].map(|dy| &inputs[0][(y + dy) * (n + 2)..][..n + 2]);
                for (x, out) in out[..n].iter_mut().enumerate() {
                    *out = 0.2 * (above[x + 1] + row[x] + row[x + 1] + row[x + 2] + below[x + 1]);
                }
            });
        },
    }
}
