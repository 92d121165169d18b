//! Generic kernels, of which each instance has its own layout and code.

use crate::{device, output, outputs};
use kernarg::Result;
use kernarg::prelude::*;
use std::ops::Add;

kernels!(map<f32, Scale>, map<u8, Square>, sum<u8, 3>, sum<f64, 20>, tiled<32>, widen<Bytes>);

trait Op<T> {
    fn apply(&self, value: T) -> T;
}

#[derive(KernelArg)]
struct Scale(f32);

#[derive(KernelArg)]
struct Square;

impl Op<f32> for Scale {
    fn apply(&self, value: f32) -> f32 {
        self.0 * value
    }
}

impl Op<u8> for Square {
    fn apply(&self, value: u8) -> u8 {
        value * value
    }
}

#[kernel(instances(<f32, Scale>))]
fn map<'a, T: Copy + 'a, F>(id: GlobalId, op: F, x: &'a [T], mut y: Each<'a, T>)
where
    F: Op<T>,
{
    *y = op.apply(x[id.x()]);
}

kernarg::instantiate!(map<u8, Square>);

#[test]
fn behaviour_is_an_argument_and_types_are_inferred() -> Result<()> {
    let (floats, bytes) = (device().upload(&[1.0, 2.0])?, device().upload(&[3, 4])?);
    assert_eq!(outputs(2, |on, grid, y| map::launch(on, grid, Scale(1.5), &floats, y)), [1.5, 3.0]);
    assert_eq!(outputs(2, |on, grid, y| map::launch(on, grid, Square, &bytes, y)), [9, 16]);
    Ok(())
}

#[kernel(instances(<u8, 3>, <f64, 20>))]
fn sum<T: Copy + Add<Output = T>, const N: usize>(values: [T; N], mut out: Each<T>) {
    *out = values.iter().fold(*out, |sum, &value| sum + value);
}

#[test]
fn each_instance_has_its_own_plan() {
    const { assert!(sum::<u8, 3>::LAYOUT.size() == 20 && sum::<f64, 20>::LAYOUT.size() == 176) };
    assert_eq!(output::<u8>(|device, grid, out| sum::launch(device, grid, [1, 2, 3], out)), 6);
    assert_eq!(output::<f64>(|device, grid, out| sum::launch(device, grid, [0.5; 20], out)), 10.0);
}

#[test]
fn an_unlisted_instance_runs_on_the_cpu_and_elsewhere_names_the_line_to_add() -> Result<()> {
    assert!(Target::ALL.iter().all(|&target| sum::<i64, 2>::code_object(target).is_none()));
    for device in [Device::cpu(), device()] {
        let mut out = device.upload(&[0_i64])?;
        match sum::launch(&device, Grid::cover(1), [1, 2], &mut out) {
            Ok(()) => assert_eq!(
                (device.to_string(), out.to_vec()?),
                (Device::cpu().to_string(), vec![3])
            ),
            Err(error) => {
                assert_ne!(device.to_string(), Device::cpu().to_string());
                let error = error.to_string();
                assert!(
                    error.contains("instantiate!(") && error.contains("sum<i64, 2>"),
                    "{error}"
                );
            }
        }
    }
    Ok(())
}

#[kernel(workgroup = N, instances(32))]
fn tiled<const N: usize>(id: LocalId, mut out: Each<usize>) {
    *out = id.x();
}

#[test]
fn a_const_parameter_sets_the_workgroup_size() {
    assert_eq!(outputs(34, tiled::<32>::launch)[30..], [30, 31, 0, 1]);
}

trait Format {
    type Stored: Into<u64>;
}

/// Not an argument itself.
enum Bytes {}

impl Format for Bytes {
    type Stored = u8;
}

#[kernel(instances(Bytes))]
fn widen<F: Format>(value: F::Stored, mut out: Each<u64>) {
    *out = value.into();
}

#[test]
fn an_associated_type_is_an_argument() {
    assert_eq!(output(|device, grid, out| widen::<Bytes>::launch(device, grid, 200, out)), 200);
}
