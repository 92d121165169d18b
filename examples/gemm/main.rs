//! Multiplies `f16` matrices with MFMA, WMMA or `mma`, whichever the device has.

mod kernel;

use kernarg::prelude::*;

fn main() -> kernarg::Result<()> {
    let device = Device::best()?;
    let size @ [rows, columns, depth] = [150, 70, 64];
    let (a, b) = (kernel::sample(rows * depth, 1), kernel::sample(columns * depth, 2));
    let mut c = device.zeros(rows * columns)?;
    kernel::multiply(&device, size, &device.upload(&a)?, &device.upload(&b)?, &mut c)?;
    assert!(c.to_vec()? == kernel::reference(&a, &b, depth), "the product is wrong");
    println!("{rows} by {columns} by {depth} is right on {}", device.info().chip);
    if let Some(resources) =
        kernel::gemm::code_object(Target::Gfx942).and_then(kernarg::Resources::of)
    {
        println!("on gfx942: {resources:#?}");
    }
    Ok(())
}
