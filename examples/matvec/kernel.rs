//! A product of 4-bit weights and an 8-bit vector, by packed dot products.

use bytemuck::{Pod, Zeroable};
use half::f16;
use kernarg::expert::{dot4_i8, unroll};
use kernarg::prelude::*;

/// The values that share a scale.
pub const BLOCK: usize = 32;
/// A workgroup's rows.
const ROWS: usize = 8;

/// 32 weights, as GGUF's `Q4_0` stores them. Each is `scale * (nibble - 8)`.
#[derive(Clone, Copy, KernelArg, Pod, Zeroable)]
#[repr(C)]
pub struct Weights {
    pub scale: f16,
    /// The low nibbles are the first 16 weights.
    pub nibbles: [[u8; 4]; 4],
}

/// 32 values of the vector. Each is `scale * byte`.
#[derive(Clone, Copy, KernelArg, Pod, Zeroable)]
#[repr(C)]
pub struct Values {
    pub scale: f32,
    /// The sum of the bytes.
    pub sum: i32,
    pub bytes: [u32; 8],
}

#[inline(always)]
fn dot(weights: &Weights, x: &Values) -> f32 {
    let mut sum = x.sum.wrapping_mul(-8);
    unroll::<4>(|at| {
        let nibbles = u32::from_le_bytes(weights.nibbles[at]);
        sum = dot4_i8(nibbles & 0x0f0f_0f0f, x.bytes[at], sum);
        sum = dot4_i8(nibbles >> 4 & 0x0f0f_0f0f, x.bytes[at + 4], sum);
    });
    weights.scale.to_f32() * x.scale * sum as f32
}

/// `y = weights * x`, with one wave for each row.
#[kernel(workgroup = 256, len = u32, contract, deny_spills)]
pub fn matvec(
    mut group: Group,
    id: WorkgroupId,
    weights: &[Weights],
    x: &[Values],
    mut y: PerGroup<[f32]>,
) {
    group.waves((0..ROWS, &mut y), |wave, (row, y)| {
        let (row, step) = (&weights[(id.x() * ROWS + row) * x.len()..][..x.len()], wave.size());
        let sums = wave.lanes(|lane| {
            let (mut sum, mut at) = (0.0, lane.index());
            while at < x.len() {
                sum += dot(&row[at], &x[at]);
                at += step;
            }
            sum
        });
        y.set(wave, wave.sum(&sums));
    });
}

/// Launches [`matvec`] on weights as a file holds them.
pub fn multiply(
    stream: &Stream,
    weights: &Buffer<u8>,
    x: &Buffer<Values>,
    y: &mut Buffer<f32>,
) -> kernarg::Result<()> {
    let grid = Grid::workgroups(y.len().div_ceil(ROWS));
    matvec::launch(stream, grid, &*weights.cast()?, x, y.chunks_mut(ROWS)?)
}

/// Weights and a vector whose products add up exactly in any order.
pub fn sample(rows: usize, blocks: usize) -> (Vec<Weights>, Vec<Values>) {
    let byte = |at: usize| (at * at / 3 + at * 37) as u8;
    let weights = (0..rows * blocks).map(|block| Weights {
        scale: f16::from_f32([0.5, -1.0, 0.25][block % 3]),
        nibbles: bytemuck::cast::<[u8; 16], _>(std::array::from_fn(|at| byte(block * 16 + at))),
    });
    let values = (0..blocks).map(|block| {
        let bytes: [i8; BLOCK] = std::array::from_fn(|at| byte(block * BLOCK + at + 5) as i8 / 4);
        let sum = bytes.iter().map(|&byte| i32::from(byte)).sum();
        Values { scale: [1.0, 0.5][block % 2], sum, bytes: bytemuck::cast(bytes) }
    });
    (weights.collect(), values.collect())
}

/// The same product on the host.
pub fn reference(weights: &[Weights], x: &[Values]) -> Vec<f32> {
    let block = |(weights, x): (&Weights, &Values)| {
        let (nibbles, bytes) =
            (weights.nibbles.as_flattened(), bytemuck::cast::<_, [i8; BLOCK]>(x.bytes));
        let weight = |at: usize| f32::from(nibbles[at % 16] >> (at / 16 * 4) & 15) - 8.0;
        let sum: f32 = (0..BLOCK).map(|at| weight(at) * f32::from(bytes[at])).sum();
        sum * weights.scale.to_f32() * x.scale
    };
    weights.chunks(x.len()).map(|row| row.iter().zip(x).map(block).sum()).collect()
}
