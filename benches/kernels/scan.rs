//! The running sums within each 256 of `n` integers.

use super::Size;
use super::problem::Problem;
use kernarg::prelude::*;
use rayon::prelude::*;

#[kernel]
pub fn scan(mut group: Group, id: WorkgroupId, x: &[u32], mut out: PerGroup<[u32]>) {
    let part = x.chunks(256).nth(id.x()).unwrap_or_default();
    group.inclusive_scan((&mut out, part), 0, u32::wrapping_add);
}

fn running_sums(part: &[u32]) -> impl Iterator<Item = u32> {
    part.iter().scan(0, |sum, value| {
        *sum += value;
        Some(*sum)
    })
}

pub fn problem(size: Size) -> Problem<u32, u32> {
    let (n, mut random) = (size.pick(10_000, 16_000_000), fastrand::Rng::with_seed(1));
    let x: Vec<_> = (0..n).map(|_| random.u32(..1 << 20)).collect();
    Problem {
        n,
        factor: None,
        workgroups: [n.div_ceil(256), 1],
        workgroup: [256, 1],
        expected: x.chunks(256).flat_map(running_sums).map(f64::from).collect(),
        tolerance: 0.0,
        inputs: vec![x],
        start: vec![0; n],
        launch: |on, grid, _, inputs, out| scan::launch(on, grid, &inputs[0], out.chunks_mut(256)?),
        rayon: |_, inputs, out| {
            out.par_chunks_mut(256).zip(inputs[0].par_chunks(256)).for_each(|(out, part)| {
                out.iter_mut().zip(running_sums(part)).for_each(|(out, sum)| *out = sum);
            });
        },
    }
}
