//! Multiplies two `n` by `n` matrices in tiles of 16 by 16.

use super::problem::Problem;
use super::{Size, floats};
use kernarg::prelude::*;
use rayon::prelude::*;

#[kernel(workgroup = [16, 16])]
pub fn product(
    mut group: Group,
    id: WorkgroupId,
    mut a_tile: Shared<[[f32; 16]; 16]>,
    mut b_tile: Shared<[[f32; 16]; 16]>,
    n: usize,
    a: &[f32],
    b: &[f32],
    mut c: GroupTile<f32, 16, 16>,
) {
    let (a, b) = (Matrix::new(a, n, n), Matrix::new(b, n, n));
    let mut sum = group.private(0.0_f32);
    for step in 0..n.div_ceil(16) {
        let from_a = a.tile::<16, 16>([id.y() * 16, step * 16], 0.0);
        let from_b = b.tile::<16, 16>([step * 16, id.x() * 16], 0.0);
        let cells = (&mut a_tile.cells(), &mut b_tile.cells());
        group.phase((cells, from_a, from_b), |_, (cells, a, b)| (*cells.0, *cells.1) = (a, b));
        group.phase(&mut sum, |at, sum| {
            for k in 0..16 {
                *sum = a_tile[at.y()][k].mul_add(b_tile[k][at.x()], *sum);
            }
        });
    }
    group.phase((&mut c, &sum), |_, (c, sum)| *c = *sum);
}

pub fn problem(size: Size) -> Problem<f32, f32> {
    let n = size.pick(40, 1000);
    let (a, b, mut expected) = (floats(n * n, 1), floats(n * n, 2), vec![0.0; n * n]);
    for (c, a) in expected.chunks_mut(n).zip(a.chunks(n)) {
        for (&a, b) in a.iter().zip(b.chunks(n)) {
            c.iter_mut().zip(b).for_each(|(c, &b)| *c += f64::from(a) * f64::from(b));
        }
    }
    Problem {
        n,
        factor: None,
        workgroups: [n.div_ceil(16); 2],
        workgroup: [16, 16],
        expected,
        tolerance: 1e-5,
        inputs: vec![a, b],
        start: vec![0.0; n * n],
        launch: |on, grid, n, inputs, c| {
            product::launch(on, grid, n, &inputs[0], &inputs[1], c.matrix_mut(n, n)?)
        },
        rayon: |n, inputs, c| {
            c.par_chunks_mut(n).zip(inputs[0].par_chunks(n)).for_each(|(c, a)| {
                c.fill(0.0);
                for (a, b) in a.iter().zip(inputs[1].chunks(n)) {
                    c.iter_mut().zip(b).for_each(|(c, b)| *c += a * b);
                }
            });
        },
    }
}
