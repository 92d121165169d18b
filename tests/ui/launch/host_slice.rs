use kernarg::prelude::*;

#[kernel]
fn sum(_x: &[f32]) {}

fn main() -> kernarg::Result<()> {
    let device = Device::cpu();
    let x = vec![1.0_f32];
    sum::launch(&device, Grid::cover(1), &x[..])
}
