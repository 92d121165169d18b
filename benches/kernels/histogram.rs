//! Counts `n` bytes, first in workgroup memory.

use super::Size;
use super::problem::Problem;
use kernarg::prelude::*;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const PART: usize = 16_384;

#[kernel]
pub fn histogram(
    mut group: Group,
    id: WorkgroupId,
    mut bins: Shared<[u32; 256]>,
    x: &[u8],
    out: &[AtomicU32],
) {
    let part = x.chunks(PART).nth(id.x()).unwrap_or_default();
    group.phase((bins.atomics(), part), |_, (bins, &byte)| {
        bins.fetch_add(byte.into(), 1);
    });
    group.phase(&bins[..], |at, &count| {
        out[at.x()].fetch_add(count, Relaxed);
    });
}

fn count(bytes: &[u8]) -> [u32; 256] {
    let mut bins = [0; 256];
    bytes.iter().for_each(|&byte| bins[usize::from(byte)] += 1);
    bins
}

pub fn problem(size: Size) -> Problem<u8, u32> {
    let n = size.pick(20_000, 16_000_000);
    let mut x = vec![0; n];
    fastrand::Rng::with_seed(1).fill(&mut x);
    Problem {
        n,
        factor: None,
        workgroups: [n.div_ceil(PART), 1],
        workgroup: [256, 1],
        expected: count(&x).map(f64::from).to_vec(),
        tolerance: 0.0,
        inputs: vec![x],
        start: vec![0; 256],
        launch: |on, grid, _, inputs, out| histogram::launch(on, grid, &inputs[0], out),
        rayon: |_, inputs, out| {
            let add = |a: [u32; 256], b: [u32; 256]| std::array::from_fn(|bin| a[bin] + b[bin]);
            out.copy_from_slice(&inputs[0].par_chunks(PART).map(count).reduce(|| [0; 256], add));
        },
    }
}
