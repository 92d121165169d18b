//! The steps until each of `n` by `n` points escapes. Nothing is fused, so all agree exactly.

use super::Size;
use super::problem::Problem;
use kernarg::prelude::*;
use rayon::prelude::*;

const LIMIT: u32 = 256;

#[kernel(workgroup = [16, 16])]
pub fn mandelbrot(id: GlobalId, spacing: f32, mut out: Strided<u32>) {
    *out = steps(id.x(), id.y(), spacing);
}

#[inline(always)]
fn steps(column: usize, row: usize, spacing: f32) -> u32 {
    let c = [column as f32 * spacing - 2.0, row as f32 * spacing - 1.25];
    let (mut x, mut y, mut steps) = (0.0, 0.0, 0);
    while steps < LIMIT && x * x + y * y <= 4.0 {
        (x, y, steps) = (x * x - y * y + c[0], 2.0 * x * y + c[1], steps + 1);
    }
    steps
}

fn spacing(n: usize) -> f32 {
    2.5 / n as f32
}

pub fn problem(size: Size) -> Problem<u32, u32> {
    let n = size.pick(30, 1000);
    Problem {
        n,
        factor: Some(spacing(n)),
        workgroups: [n.div_ceil(16); 2],
        workgroup: [16, 16],
        expected: (0..n * n).map(|at| steps(at % n, at / n, spacing(n)).into()).collect(),
        tolerance: 0.0,
        inputs: Vec::new(),
        start: vec![0; n * n],
        launch: |on, grid, n, _, out| {
            mandelbrot::launch(on, grid, spacing(n), out.matrix_mut(n, n)?)
        },
        rayon: |n, _, out| {
            out.par_chunks_mut(n).enumerate().for_each(|(row, out)| {
                for (column, out) in out.iter_mut().enumerate() {
                    *out = steps(column, row, spacing(n));
                }
            });
        },
    }
}
