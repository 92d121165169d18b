//! Transposes `n` by `n` floats through tiles in workgroup memory.

use super::problem::Problem;
use super::{Size, floats};
use kernarg::prelude::*;
use rayon::prelude::*;

#[kernel(workgroup = [32, 8])]
pub fn transpose(
    mut group: Group,
    id: WorkgroupId,
    mut tile: Shared<[[f32; 33]; 32]>,
    n: usize,
    x: &[f32],
    mut out: GroupTile<f32, 32, 32>,
) {
    let from = Matrix::new(x, n, n).tile::<32, 32>([id.x() * 32, id.y() * 32], 0.0);
    group.phase((&mut tile.cells(), from), |_, (cell, value)| *cell = value);
    group.phase(&mut out, |at, out| *out = tile[at.x()][at.y()]);
}

pub fn problem(size: Size) -> Problem<f32, f32> {
    let n = size.pick(100, 4000);
    let x = floats(n * n, 1);
    Problem {
        n,
        factor: None,
        workgroups: [n.div_ceil(32); 2],
        workgroup: [32, 8],
        expected: (0..n * n).map(|at| x[at % n * n + at / n].into()).collect(),
        tolerance: 0.0,
        inputs: vec![x],
        start: vec![0.0; n * n],
        launch: |on, grid, n, inputs, out| {
            transpose::launch(on, grid, n, &inputs[0], out.matrix_mut(n, n)?)
        },
        rayon: |n, inputs, out| {
            out.par_chunks_mut(32 * n).enumerate().for_each(|(band, out)| {
                for (block, x) in inputs[0].chunks(32 * n).enumerate() {
                    for (row, out) in out.chunks_mut(n).enumerate() {
                        let column = x[band * 32 + row..].iter().step_by(n);
                        out[block * 32..].iter_mut().zip(column).for_each(|(out, x)| *out = *x);
                    }
                }
            });
        },
    }
}
