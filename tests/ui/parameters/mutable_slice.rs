use kernarg::prelude::*;

#[kernel]
fn fill(_y: &mut [f32]) {}

fn main() -> kernarg::Result<()> {
    let device = Device::cpu();
    let mut y = device.upload(&[0.0_f32])?;
    fill::launch(&device, Grid::cover(1), &mut y)
}
