use kernarg::prelude::*;

#[kernel]
fn fill(_y: Each<f32>) {}

fn main() -> kernarg::Result<()> {
    let device = Device::cpu();
    let y = device.upload(&[0.0_f32])?;
    fill::launch(&device, Grid::cover(1), &y)
}
