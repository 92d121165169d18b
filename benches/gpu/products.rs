//! Times the examples that use matrix cores and dot instructions.

#[path = "../../examples/gemm/kernel.rs"]
mod gemm;
#[path = "../../examples/matvec/kernel.rs"]
mod matvec;

use crate::kernels::Outcome;
use crate::kernels::timing::is_wanted;
use crate::{SERIES, Step, times};
use kernarg::prelude::*;

/// The host checks this many rows of a product.
const CHECKED: usize = 4;

fn microseconds(device: &Device, mut launch: impl FnMut() -> kernarg::Result<()>) -> Outcome<f64> {
    let step = |wait| Ok(launch().and_then(|()| if wait { device.synchronize() } else { Ok(()) })?);
    Ok(times(&mut [Box::new(Step(step))], SERIES)?[0])
}

fn report(name: &str, is_right: bool, time: f64, rate: String) -> Outcome {
    if !is_right {
        return Err(format!("{name} gave a wrong result").into());
    }
    println!("{name:18}{time:12.1}{rate:>20}");
    Ok(())
}

pub fn measure(device: &Device) -> Outcome {
    for (name, side) in [("gemm-small", 96), ("gemm-large", 4096)] {
        if is_wanted(name) {
            let (a, b) = (gemm::sample(side * side, 1), gemm::sample(side * side, 2));
            let (factors, mut c) =
                ([device.upload(&a)?, device.upload(&b)?], device.zeros(side * side)?);
            let time = microseconds(device, || {
                gemm::multiply(device, [side; 3], &factors[0], &factors[1], &mut c)
            })?;
            let last = (side - CHECKED) * side;
            let is_right = c.to_vec()?[last..] == gemm::reference(&a[last..], &b, side);
            report(
                name,
                is_right,
                time,
                format!("{:.2} TFLOP/s", 2e-6 * (side as f64).powi(3) / time),
            )?;
        }
    }
    for (name, rows, width) in [("matvec-small", 21, 3200), ("matvec-large", 1 << 17, 4096)] {
        if is_wanted(name) {
            let (weights, x) = matvec::sample(rows, width / matvec::BLOCK);
            let file = device.upload(bytemuck::cast_slice(&weights))?;
            let (vector, mut y) = (device.upload(&x)?, device.zeros(rows)?);
            let time = microseconds(device, || matvec::multiply(device, &file, &vector, &mut y))?;
            let is_right = y.to_vec()? == matvec::reference(&weights, &x);
            report(name, is_right, time, format!("{:.1} GB/s", 1e-3 * file.len() as f64 / time))?;
        }
    }
    Ok(())
}
