use kernarg::prelude::*;

#[kernel]
fn swap(_a: Strided<u32>, _b: Strided<u32>) {}

fn main() -> kernarg::Result<()> {
    let device = Device::cpu();
    let mut x = device.zeros(4)?;
    swap::launch(&device, Grid::cover([2, 2]), x.matrix_mut(2, 2)?, x.matrix_mut(2, 2)?)
}
