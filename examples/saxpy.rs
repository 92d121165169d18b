//! `y += a * x` on the best device, and the three things that `#[kernel]` planned for it.

use kernarg::prelude::*;

#[kernel]
fn saxpy(id: GlobalId, a: f32, x: &[f32], mut y: Each<f32>) {
    *y += a * x[id.x()];
}

fn main() -> kernarg::Result<()> {
    let device = Device::best()?;
    let values: Vec<f32> = (0..1000_u16).map(f32::from).collect();
    let x = device.upload(&values)?;
    let mut y = device.upload(&[2.0_f32; 1000])?;
    saxpy::launch(&device, Grid::cover(1000), 3.0, &x, &mut y)?;
    let expected: Vec<_> = values.iter().map(|x| 2.0 + 3.0 * x).collect();
    assert_eq!(y.to_vec()?, expected);

    println!("{} results are right on {device}\n", expected.len());
    println!("{}\n", saxpy::LAYOUT);
    println!("{}\n", saxpy::plan(Target::Gfx942));
    print!("{}", saxpy::prologue(Target::Gfx942));
    Ok(())
}
