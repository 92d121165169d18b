//! Multiplies a matrix of 4-bit weights and a vector, as a language model does for each token.

mod kernel;

use kernarg::prelude::*;

fn main() -> kernarg::Result<()> {
    let device = Device::best()?;
    let (rows, blocks) = (21, 100);
    let (weights, x) = kernel::sample(rows, blocks);
    let file = device.upload(bytemuck::cast_slice(&weights))?;
    let mut y = device.zeros(rows)?;
    kernel::multiply(&device, &file, &device.upload(&x)?, &mut y)?;
    assert_eq!(y.to_vec()?, kernel::reference(&weights, &x));
    println!("{rows} by {} is right on {}", blocks * kernel::BLOCK, device.info().chip);
    Ok(())
}
