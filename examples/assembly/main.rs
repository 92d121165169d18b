//! Two kernels in AMDGPU assembly: `y += a * x`, and a tiled matrix product.
//!
//! Each has a Rust body too, which runs wherever its assembly cannot.

mod kernels;

use kernarg::prelude::*;
use kernels::{matmul, saxpy};

fn main() -> kernarg::Result<()> {
    let device = Device::best()?;

    let values: Vec<f32> = (0..1000_u16).map(f32::from).collect();
    let (x, mut y) = (device.upload(&values)?, device.upload(&[2.0_f32; 1000])?);
    // SAFETY: `x` is as long as `y`.
    unsafe { saxpy::launch(&device, Grid::cover(1000), 3.0, &x, &mut y)? };
    assert_eq!(y.to_vec()?, values.iter().map(|x| 2.0 + 3.0 * x).collect::<Vec<_>>());

    let [m, n, k] = [37, 50, 43];
    let matrix = |len| (0..len).map(|at| (at * 7 % 11) as f32).collect::<Vec<_>>();
    let (left, right) = (matrix(m * k), matrix(k * n));
    let (a, b, mut c) = (device.upload(&left)?, device.upload(&right)?, device.zeros(m * n)?);
    let (grid, sizes) = (Grid::cover([n, m]), [m, n, k].map(|size| size as u32));
    // SAFETY: the matrices have these sizes.
    unsafe { matmul::launch(&device, grid, sizes[0], sizes[1], sizes[2], &a, &b, &mut c)? };
    let element = |at: usize| (0..k).map(|i| left[at / n * k + i] * right[i * n + at % n]).sum();
    assert_eq!(c.to_vec()?, (0..m * n).map(element).collect::<Vec<f32>>());

    println!("Both results are right on {device}\n\n{}", matmul::plan(Target::Gfx942));
    Ok(())
}
