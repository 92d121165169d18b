//! Prints the result of a launch, and a hash of the kernel's code.

use kernarg::prelude::*;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

#[kernel]
fn wave(id: GlobalId, x: &[f32], mut y: Each<f32>) {
    *y = x[id.x()].tanh() + libm::erff(*y);
}

fn run() -> kernarg::Result<Vec<f32>> {
    let device = Device::best()?;
    let (x, mut y) = (device.upload(&[30.0])?, device.upload(&[30.0])?);
    wave::launch(&device, Grid::cover(1), &x, &mut y)?;
    y.to_vec()
}

fn main() {
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    let hashes = Target::ALL.iter().filter_map(|&target| wave::code_object(target));
    let hashes: Vec<_> = hashes.map(|code| hasher.hash_one(code)).collect();
    print!("{:?} {hashes:x?}", run().map_err(|error| error.to_string()));
}
