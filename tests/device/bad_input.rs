//! Each mistake is an error that names its cause, and leaves the device usable.

use crate::kernels::{ADD_LINE, add, fill, nothing, unlisted};
use crate::{device, refused};
use kernarg::prelude::*;
use kernarg::{Error, Result};

#[test]
fn an_index_out_of_bounds_is_a_fault() -> Result<()> {
    let device = device();
    let x = device.upload(&[1; 99])?;
    for _ in 0..2 {
        let mut y = device.zeros(100)?;
        let outcome = add::launch(&device, Grid::cover(100), &x, &mut y).and_then(|()| y.to_vec());
        let Err(Error::Fault { kernel, cause, file, line, item }) = outcome else {
            panic!("{outcome:?}")
        };
        assert_eq!((kernel, line, item), ("add", ADD_LINE, [99, 0, 0]));
        assert!(cause.contains("index out of bounds") && file.ends_with("kernels.rs"));

        let mut y = device.zeros(99)?;
        add::launch(&device, Grid::cover(99), &x, &mut y)?;
        assert_eq!(y.to_vec()?, [1; 99]);
    }
    Ok(())
}

#[test]
fn every_way_to_wait_returns_a_fault_once() -> Result<()> {
    let device = device();
    let (x, other) = (device.zeros(1)?, device.stream()?);
    let mut y = device.pinned(2)?;
    type Wait<'a> = &'a dyn Fn(&kernarg::Pinned<u32>) -> Result<()>;
    let waits: [Wait; 5] = [
        &|_| other.synchronize(),
        &|_| device.synchronize(),
        &|_| other.event()?.synchronize(),
        &|y| y.as_slice().map(drop),
        &|y| device.read(y).map(drop),
    ];
    for wait in waits {
        refused(
            add::launch(&other, Grid::cover(2), &x, &mut y).and_then(|()| wait(&y)),
            &["`add` faulted"],
        );
        device.synchronize()?;
    }
    Ok(())
}

#[test]
fn a_fault_reaches_what_is_computed_from_its_results() -> Result<()> {
    let device = device();
    let (x, mut y, mut z, other) =
        (device.zeros(1)?, device.zeros(2)?, device.zeros(2)?, device.stream()?);
    let outcome = add::launch(&device, Grid::cover(2), &x, &mut y)
        .and_then(|()| other.copy(&y, &mut z))
        .and_then(|()| z.to_vec());
    refused(outcome, &["`add` faulted"]);
    Ok(())
}

#[test]
fn a_buffer_of_another_device_is_refused() -> Result<()> {
    let device = device();
    let mut y = device.zeros(4)?;
    let cause = ["`add`", "`x` is a buffer of another device"];
    for other in
        Device::all().into_iter().filter(|other| other.info() != device.info()).rev().take(2)
    {
        let x = other.upload(&[1; 4])?;
        refused(add::launch(&device, Grid::cover(4), &x, &mut y), &cause);
        refused(add::prepare(&device, Grid::cover(4), &x, &mut y), &cause);
        refused(device.copy(&x, &mut y), &["another device"]);
        refused(
            fill::prepare(&device, Grid::cover(4), 1, &mut y)?.launch(&other),
            &["another device"],
        );
    }
    assert_eq!(y.to_vec()?, [0; 4]);
    Ok(())
}

#[test]
fn a_grid_that_does_not_suit_is_refused() -> Result<()> {
    let device = device();
    let mut y = device.zeros(65)?;
    let grids = [
        (Grid::cover(64), "too small"),
        (Grid::cover(0), "too small"),
        (Grid::cover(usize::MAX), "too large"),
        (Grid::cover(65).workgroup(32), "workgroup size"),
    ];
    for (grid, cause) in grids {
        refused(fill::launch(&device, grid, 1, &mut y), &["`fill`", cause]);
    }
    refused(nothing::launch(&device, Grid::cover(1).workgroup(2048)), &["`nothing`", "1 to 1024"]);
    assert_eq!(y.to_vec()?, [0; 65]);
    Ok(())
}

#[test]
fn empty_buffers_and_grids_are_fine() -> Result<()> {
    let device = device();
    let (x, mut y) = (device.upload(&[])?, device.zeros(0)?);
    for items in [0, 1] {
        add::launch(&device, Grid::cover(items), &x, &mut y)?;
        nothing::launch(&device, Grid::cover(items))?;
        Graph::new()
            .record(add::prepare(&device, Grid::cover(items), &x, &mut y)?)
            .replay(&device)?;
    }
    Graph::new().replay(&device)?;
    device.copy(&x, &mut y)?;
    assert!(y.to_vec()?.is_empty() && device.pinned::<u8>(0)?.as_slice()?.is_empty());
    Ok(())
}

#[test]
fn a_kernel_without_gpu_code_does_not_fall_back_to_the_cpu() -> Result<()> {
    let device = device();
    let mut y = device.zeros::<u16>(1)?;
    let outcome = unlisted::<u16>::launch(&device, Grid::cover(1), 7, &mut y);
    if device.info().backend == "cpu" {
        assert_eq!(outcome.and_then(|()| y.to_vec())?, [7]);
    } else {
        refused(outcome, &["`unlisted`", "kernarg::instantiate!(unlisted<u16>);"]);
        assert_eq!(y.to_vec()?, [0]);
    }
    Ok(())
}

#[test]
fn more_memory_than_there_is_is_an_error() -> Result<()> {
    let device = device();
    refused(device.zeros::<u64>(usize::MAX), &["no memory holds"]);
    refused(device.zeros::<u8>(1 << 60), &["1152921504606846976 bytes"]);
    assert_eq!(device.zeros::<u8>(2)?.to_vec()?, [0; 2]);
    Ok(())
}

#[test]
fn a_device_is_named_as_people_type_it() {
    assert_eq!(Device::named(" CPU : 0\r\n").unwrap().info(), Device::cpu().info());
    refused(Device::named("cpu:1"), &["cpu has 1"]);
    refused(Device::named("voodoo"), &["`voodoo`", "cuda, hip"]);
    refused(Device::named("hip:x\u{1b}"), &["`hip:x\\u{1b}`"]);
}
