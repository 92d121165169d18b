//! A product of `f16` matrices on the matrix cores.

use bytemuck::Zeroable;
use half::f16;
use kernarg::expert::{Accumulator, Fragment, Wide, cast_slice, unroll};
use kernarg::prelude::*;

/// What one load moves.
pub type Run = Wide<[f16; 8]>;

/// A workgroup's part of the result.
pub const ROWS: usize = 128;
pub const COLUMNS: usize = 64;
/// How many fragments deep a workgroup goes between barriers.
const STEPS: usize = 2;
/// The rows of both factors are a multiple of this long.
pub const DEPTH: usize = 16 * STEPS;

/// `c = a * bᵀ`, where each row of `a` and of `b` has `depth` elements.
#[kernel(workgroup = 256, deny_spills)]
pub fn gemm(
    mut group: Group,
    id: WorkgroupId,
    a: &[Run],
    b: &[Run],
    depth: u32,
    mut c: GroupTile<f32, ROWS, COLUMNS>,
    mut a_tile: Shared<[Run; STEPS * ROWS * 2]>,
    mut b_tile: Shared<[Run; STEPS * COLUMNS * 2]>,
) {
    assert!((depth as usize).is_multiple_of(DEPTH), "the depth is not a multiple of 32");
    let stride = depth as usize / 8;
    // Each wave has 32 by 32 of the sums.
    let mut sums = group.per_wave::<8, _>([[Accumulator::splat(0.0); 2]; 2]);
    let mut column = 0;
    while column < stride {
        // A fragment's 16 rows lie side by side in a tile, so its lanes read different banks.
        let fetch = |from: &[Run], rows: usize, first: usize, at: usize| {
            let (step, row) = (at / (2 * rows), first + at / 2 % rows);
            let index = row.wrapping_mul(stride).wrapping_add(column + step * 2 + at % 2);
            from.get(index).map_or(Run::zeroed(), |run| *run)
        };
        let (mut first, mut second) = a_tile.split_at_mut(ROWS * 2);
        group.phase((&mut first, &mut second, &mut b_tile), |at, (first, second, of_b)| {
            *first = fetch(a, ROWS, id.y() * ROWS, at.x());
            *second = fetch(a, ROWS, id.y() * ROWS, at.x() + ROWS * 2);
            *of_b = fetch(b, COLUMNS, id.x() * COLUMNS, at.x());
        });
        group.waves((0..8, &mut sums), |wave, (index, sums)| {
            let two = |tile: &[Run], row: usize| {
                let load =
                    |row: usize| Fragment::<f16>::load(wave, cast_slice(&tile[2 * row..]), 16);
                [load(row), load(row + 16)]
            };
            unroll::<STEPS>(|step| {
                let a = two(&a_tile[..], step * ROWS + index / 2 * 32);
                let b = two(&b_tile[..], step * COLUMNS + index % 2 * 32);
                unroll::<4>(|at| sums[at / 2][at % 2].add_product(wave, &a[at / 2], &b[at % 2]));
            });
        });
        column += DEPTH / 8;
    }
    group.waves((&mut sums, c.wave_tiles::<32, 32>()), |wave, (sums, mut c)| {
        unroll::<4>(|at| c.store(wave, [at / 2, at % 2], &sums[at / 2][at % 2], |sum| sum));
    });
}

/// Launches [`gemm`] for `rows` of `a` and `columns` of `b`.
pub fn multiply(
    stream: &Stream,
    [rows, columns, depth]: [usize; 3],
    a: &Buffer<f16>,
    b: &Buffer<f16>,
    c: &mut Buffer<f32>,
) -> kernarg::Result<()> {
    let grid = Grid::workgroups([columns.div_ceil(COLUMNS), rows.div_ceil(ROWS)]);
    let depth = depth.try_into().or(Err(kernarg::RangeError::Over32Bits(depth)))?;
    gemm::launch(stream, grid, &*a.cast()?, &*b.cast()?, depth, c.matrix_mut(rows, columns)?)
}

/// Small whole numbers, whose products add up exactly in any order.
pub fn sample(len: usize, seed: usize) -> Vec<f16> {
    (0..len).map(|at| f16::from_f32(((at * at + seed * at + at / 7) % 11) as f32 - 5.0)).collect()
}

/// The same product on the host.
pub fn reference(a: &[f16], b: &[f16], depth: usize) -> Vec<f32> {
    let dot =
        |a: &[f16], b: &[f16]| a.iter().zip(b).map(|(a, b)| a.to_f32() * b.to_f32()).sum::<f32>();
    a.chunks(depth).flat_map(|a| b.chunks(depth).map(move |b| dot(a, b))).collect()
}
