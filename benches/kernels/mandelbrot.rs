//! The steps until each of `n` by `n` points escapes. Nothing is fused, so all agree exactly.

use super::Size;
use super::problem::Problem;
use kernarg::prelude::*;
use rayon::prelude::*;

const LIMIT: u32 = 256;

#[kernel(workgroup = [16, 16])]
pub fn mandelbrot(
    mut group: Group,
    id: WorkgroupId,
    spacing: f32,
    mut out: GroupTile<u32, 16, 16>,
) {
    let mut orbits = group.private(Orbit::default());
    group.phase(&mut orbits, |at, orbit| {
        *orbit = Orbit::new(id.x() * 16 + at.x(), id.y() * 16 + at.y(), spacing);
    });
    group.iterate(&mut orbits, |orbit| orbit.next());
    group.phase((&mut out, &orbits), |_, (out, orbit)| *out = orbit.steps);
}

#[derive(Clone, Copy, Default, KernelArg)]
struct Orbit {
    point: [f32; 2],
    x: f32,
    y: f32,
    steps: u32,
}

impl Orbit {
    fn new(column: usize, row: usize, spacing: f32) -> Self {
        let point = [column as i32 as f32 * spacing - 2.0, row as i32 as f32 * spacing - 1.25];
        Self { point, ..Self::default() }
    }

    fn next(self) -> Option<Self> {
        let Self { point, x, y, steps } = self;
        let next = Self {
            point,
            x: x * x - y * y + point[0],
            y: 2.0 * x * y + point[1],
            steps: steps + 1,
        };
        (steps < LIMIT && x * x + y * y <= 4.0).then_some(next)
    }
}

fn steps(column: usize, row: usize, spacing: f32) -> u32 {
    let mut orbit = Orbit::new(column, row, spacing);
    while let Some(next) = orbit.next() {
        orbit = next;
    }
    orbit.steps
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
