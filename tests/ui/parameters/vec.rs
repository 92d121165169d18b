use kernarg::prelude::*;

#[kernel]
fn sum(_x: Vec<f32>) {}

fn main() -> kernarg::Result<()> {
    let device = Device::cpu();
    sum::launch(&device, Grid::cover(1), vec![1.0])
}
