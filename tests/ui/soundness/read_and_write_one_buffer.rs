use kernarg::prelude::*;

#[kernel]
fn copy(_x: &[f32], _y: Each<f32>) {}

fn main() -> kernarg::Result<()> {
    let device = Device::cpu();
    let mut y = device.upload(&[0.0_f32])?;
    copy::launch(&device, Grid::cover(1), &y, &mut y)
}
