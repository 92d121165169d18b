//! Moves bodies by the pull of all on each.

use kernarg::math::approx;
use kernarg::prelude::*;

/// Added to each squared distance, so that close bodies do not fling each other away.
pub const SOFTENING: f32 = 0.002;
pub const TIME_STEP: f32 = 0.02;
const TILE: usize = 256;

#[derive(Clone, Copy, Default, KernelArg, bytemuck::Zeroable)]
pub struct Body {
    pub place: [f32; 3],
    pub mass: f32,
}

/// Changes the velocities. A workgroup reads the bodies once, a tile at a time, for all its items.
#[kernel(workgroup = TILE, contract)]
fn kick(
    mut group: Group,
    id: WorkgroupId,
    mut tile: Shared<[Body; TILE]>,
    bodies: &[Body],
    mut velocities: PerGroup<[[f32; 3]]>,
) {
    // Those past the end have no mass.
    let body = |tile, item| bodies.get(tile * TILE + item).copied().unwrap_or_default();
    // Each item has its body's place, and the pull on it so far.
    let mut own = group.private(([0.0_f32; 3], [0.0_f32; 3]));
    group.phase(&mut own, |at, (place, _)| *place = body(id.x(), at.x()).place);
    for step in 0..bodies.len().div_ceil(TILE) {
        group.phase(&mut tile, |at, other| *other = body(step, at.x()));
        group.fold(&mut own, &tile[..], |(place, pull), other| {
            let [x, y, z] = other.place;
            let [x, y, z] = [x - place[0], y - place[1], z - place[2]];
            let inverse = approx::rsqrt(SOFTENING + x * x + y * y + z * z);
            let force = other.mass * inverse * inverse * inverse;
            (place, [pull[0] + x * force, pull[1] + y * force, pull[2] + z * force])
        });
    }
    group.phase((&mut velocities, &own), |_, (velocity, (_, pull))| advance(velocity, pull));
}

#[kernel]
fn drift(id: GlobalId, velocities: &[[f32; 3]], mut body: Each<Body>) {
    advance(&mut body.place, &velocities[id.x()]);
}

fn advance(value: &mut [f32; 3], rate: &[f32; 3]) {
    value.iter_mut().zip(rate).for_each(|(value, rate)| *value += rate * TIME_STEP);
}

/// One step of time, to be replayed.
pub fn record_step(
    stream: &Stream,
    bodies: &mut Buffer<Body>,
    velocities: &mut Buffer<[f32; 3]>,
) -> kernarg::Result<Graph> {
    let (mut step, grid) = (Graph::new(), Grid::cover(bodies.len()));
    step.record(kick::prepare(stream, grid, bodies, velocities.chunks_mut(TILE)?)?);
    step.record(drift::prepare(stream, grid, velocities, bodies)?);
    Ok(step)
}
