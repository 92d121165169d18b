//! Two galaxies pass each other, and the end is written as a picture.

mod gravity;
mod picture;
#[path = "../support/mod.rs"]
mod support;

use gravity::{Body, SOFTENING, TIME_STEP};
use kernarg::prelude::*;
use std::f32::consts::TAU;
use std::io::IsTerminal;
use std::time::Instant;
use support::{Arguments, Outcome};

/// The place and the velocity of one galaxy. The other has the opposite.
const GALAXY: [[f32; 3]; 2] = [[-2.0, -1.25, 0.0], [0.42, -0.03, 0.0]];
const CORE_MASS: f32 = 1.0;
const DISC_MASS: f32 = 0.06;

/// Bodies circle the two cores by turns. The cores come last, or their pulls would round away
/// the small ones in a sum.
fn galaxies(count: usize) -> (Vec<Body>, Vec<[f32; 3]>) {
    let mut random = fastrand::Rng::with_seed(1);
    let body = |index: usize| {
        let (radius, (sin, cos)) = (0.15 + 0.85 * random.f32(), (TAU * random.f32()).sin_cos());
        let speed = ((CORE_MASS + DISC_MASS * radius) / radius).sqrt();
        let (place, velocity, mass) = match count - index {
            1 | 2 => ([0.0; 3], [0.0; 3], CORE_MASS),
            _ => (
                [radius * cos, radius * sin, 0.04 * (random.f32() - 0.5)],
                [-speed * sin, speed * cos, 0.0],
                2.0 * DISC_MASS / count as f32,
            ),
        };
        let side = [1.0, -1.0][index % 2];
        let moved = |own: [f32; 3], by: [f32; 3]| [0, 1, 2].map(|axis| own[axis] + side * by[axis]);
        (Body { place: moved(place, GALAXY[0]), mass }, moved(velocity, GALAXY[1]))
    };
    (0..count).map(body).unzip()
}

/// The pull on `own`, in double precision.
fn pull(own: &Body, bodies: &[Body]) -> [f64; 3] {
    bodies.iter().fold([0.0; 3], |pull, other| {
        let offset = [0, 1, 2].map(|axis| f64::from(other.place[axis] - own.place[axis]));
        let square = offset.iter().map(|part| part * part).sum::<f64>() + f64::from(SOFTENING);
        [0, 1, 2].map(|axis| pull[axis] + f64::from(other.mass) * offset[axis] / square.powf(1.5))
    })
}

/// Compares one step of about a hundred bodies with the host's. Returns the largest difference.
fn check_step(before: &(Vec<Body>, Vec<[f32; 3]>), after: &[Body], velocities: &[[f32; 3]]) -> f64 {
    let (time, mut largest) = (f64::from(TIME_STEP), 0.0_f64);
    for index in (0..after.len()).rev().step_by(after.len().div_ceil(100)) {
        for (axis, pull) in pull(&before.0[index], &before.0).into_iter().enumerate() {
            let velocity = f64::from(before.1[index][axis]) + pull * time;
            let place = f64::from(before.0[index].place[axis]) + velocity * time;
            for (got, exact) in [(velocities[index], velocity), (after[index].place, place)] {
                let difference = (f64::from(got[axis]) - exact).abs();
                assert!(difference < 1e-4, "body {index} has {}, and not {exact}", got[axis]);
                largest = largest.max(difference);
            }
        }
    }
    largest
}

fn main() -> Outcome {
    let arguments = Arguments::<4>::parse("nbody [BODIES [STEPS [WIDTH [FILE.png]]]]");
    let (count, steps) = (arguments.size(0, 6000), arguments.size(1, 280));
    let (width, path) = (arguments.size(2, 960), arguments.words[3].as_deref());
    let device = Device::best()?;
    let (bodies, velocities) = galaxies(count);
    let (mut bodies, mut velocities) = (device.upload(&bodies)?, device.upload(&velocities)?);
    let mut step = gravity::record_step(&device, &mut bodies, &mut velocities)?;

    let (start, shows_progress) = (Instant::now(), std::io::stderr().is_terminal());
    for done in 1..steps {
        step.replay(&device)?;
        if shows_progress {
            device.synchronize()?;
            eprint!("Step {done} of {steps}\r");
        }
    }
    let before = (bodies.to_vec()?, velocities.to_vec()?);
    step.replay(&device)?;
    let (after, elapsed) = (bodies.to_vec()?, start.elapsed());
    let rate = (count as f64).powi(2) * steps as f64 / elapsed.as_secs_f64() / 1e9;
    println!("{steps} steps of {count} bodies in {elapsed:.2?} on {device}");
    println!("That is {rate:.2} billion pairs a second");
    let difference = check_step(&before, &after, &velocities.to_vec()?);
    println!("The last step is within {difference:.1e} of the host's");

    let path = path.unwrap_or("nbody.png");
    std::fs::write(path, picture::draw(&device, &bodies, width)?)
        .map_err(|error| format!("cannot write {path}: {error}"))?;
    println!("Wrote {path}");
    Ok(())
}
