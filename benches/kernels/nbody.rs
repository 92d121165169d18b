//! The pull on each of `n` bodies from all, which pass through workgroup memory in tiles.

use super::problem::Problem;
use super::{Size, floats};
use kernarg::math::approx::rsqrt;
use kernarg::prelude::*;
use rayon::prelude::*;

/// A position and a mass.
type Body = [f32; 4];

const SOFTENING: f32 = 0.01;

#[kernel]
pub fn nbody(
    mut group: Group,
    id: WorkgroupId,
    mut tile: Shared<[Body; 256]>,
    bodies: &[Body],
    mut out: PerGroup<[f32]>,
) {
    let body = |index: usize| bodies.get(index).copied().unwrap_or_default();
    let mut own = group.private(([0.0; 4], [0.0_f32; 3]));
    group.phase(&mut own, |at, (place, _)| *place = body(id.x() * 256 + at.x()));
    for step in 0..bodies.len().div_ceil(256) {
        group.phase(&mut tile, |at, other| *other = body(step * 256 + at.x()));
        group.fold(&mut own, &tile[..], |(place, pull), other| {
            let [x, y, z] = [other[0] - place[0], other[1] - place[1], other[2] - place[2]];
            let inverse = rsqrt(z.mul_add(z, y.mul_add(y, x.mul_add(x, SOFTENING))));
            let force = other[3] * inverse * inverse * inverse;
            (
                place,
                [x.mul_add(force, pull[0]), y.mul_add(force, pull[1]), z.mul_add(force, pull[2])],
            )
        });
    }
    group.phase((&mut out.as_chunks_mut().0, &own), |_, (out, (_, pull))| *out = *pull);
}

macro_rules! pull {
    ($float:ty, $own:expr, $bodies:expr) => {
        $bodies.iter().fold([0.0; 3], |pull: [$float; 3], other| {
            let offset = [0, 1, 2].map(|axis| <$float>::from(other[axis] - $own[axis]));
            let square =
                offset.iter().fold(SOFTENING.into(), |sum: $float, part| sum + part * part);
            let force = <$float>::from(other[3]) / (square * square.sqrt());
            [0, 1, 2].map(|axis| pull[axis] + offset[axis] * force)
        })
    };
}

pub fn problem(size: Size) -> Problem<Body, f32> {
    let n = size.pick(200, 8000);
    let bodies: Vec<Body> = floats(4 * n, 1).as_chunks().0.to_vec();
    Problem {
        n,
        factor: None,
        workgroups: [n.div_ceil(256), 1],
        workgroup: [256, 1],
        expected: bodies.iter().flat_map(|own| pull!(f64, own, bodies)).collect(),
        tolerance: 1e-4,
        inputs: vec![bodies],
        start: vec![0.0; 3 * n],
        launch: |on, grid, _, inputs, out| {
            nbody::launch(on, grid, &inputs[0], out.chunks_mut(3 * 256)?)
        },
        rayon: |_, inputs, out| {
            let pairs = out.as_chunks_mut().0.par_iter_mut().zip(&inputs[0]);
            pairs.for_each(|(out, own)| *out = pull!(f32, own, inputs[0]));
        },
    }
}
