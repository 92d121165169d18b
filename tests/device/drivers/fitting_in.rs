//! Other libraries use the same driver, streams and memory.

use super::launches::calls_in;
use super::{is_built, on_stand_in, teach, with_library};
use crate::kernels::add;
use crate::{alone, device, refused};
use kernarg::prelude::*;
use kernarg_stand_in::{self as stand_in, SIGNATURES, Vendor};
use std::ffi::c_void;
use std::ptr::null_mut;

#[path = "../../../examples/cudarc.rs"]
mod example;

/// Calls the driver as another library would.
macro_rules! call {
    ($backend:expr, $name:literal($($argument:expr),*)) => {{
        let vendor = if $backend == "hip" { Vendor::Hip } else { Vendor::Cuda };
        let symbols = SIGNATURES.iter().find(|call| call.name == $name).unwrap().symbols;
        let symbol = symbols.iter().find(|(of, _)| *of == vendor).unwrap().1;
        // SAFETY: each use passes the call's own types.
        let status: i32 = unsafe { stand_in::function::<extern "C" fn($(call!(@type $argument)),*) -> _>(symbol) }($($argument),*);
        assert_eq!(status, 0);
    }};
    (@type $argument:expr) => { _ };
}

fn select(backend: &str, device: usize) {
    match backend {
        "hip" => call!(backend, "set_device"(device as i32)),
        _ => call!(backend, "set_context"(device + 1)),
    }
}

#[test]
fn a_thread_keeps_its_current_device() {
    on_stand_in(|backend| {
        select(backend, 1);
        let device = device();
        let mut y = device.zeros(1)?;
        add::launch(&device, Grid::cover(1), &device.upload(&[3])?, &mut y)?;
        assert_eq!(y.to_vec()?, [3]);
        let (mut number, mut context) = (0_i32, 0_usize);
        match backend {
            "hip" => call!(backend, "get_device"(&raw mut number)),
            _ => call!(backend, "get_context"(&raw mut context)),
        }
        assert_eq!((number, context), if backend == "hip" { (1, 0) } else { (0, 2) });
        Ok(())
    });
}

/// In the strictest mode of capture, the stand-in ends the process at any wait, allocation or load.
#[test]
fn a_warm_launch_joins_the_capture_of_another_library() {
    on_stand_in(|backend| {
        let (device, grid) = (device(), Grid::cover(2));
        let (x, mut y, mut ours) = (device.upload(&[1, 2])?, device.zeros(2)?, Graph::new());
        ours.record(add::prepare(&device, grid, &x, &mut y)?);
        add::launch(&device, grid, &x, &mut y)?;
        device.synchronize()?;

        let [mut raw, mut graph]: [*mut c_void; 2] = [null_mut(); 2];
        select(backend, 0);
        call!(backend, "stream_create"(&raw mut raw, 1_u32));
        call!(backend, "capture_begin"(raw, 0_u32));
        let calls = calls_in(|| {
            // SAFETY: the stream is never destroyed, and the buffers outlive the graph's runs.
            let stream = unsafe { device.wrap_stream(raw) };
            add::launch(&stream, grid, &x, &mut y)?;
            ours.replay(&stream)?;
            refused(stream.read(&y), &["being captured"]);
            refused(stream.synchronize(), &["being captured"]);
            Ok(())
        });
        assert!(matches!(calls[..], [("capture_status", _), ("launch", 2)]), "{calls:?}");
        call!(backend, "capture_end"(raw, &raw mut graph));

        assert_eq!(y.to_vec()?, [1, 2]);
        (0..2).for_each(|_| call!(backend, "graph_launch"(graph, raw)));
        call!(backend, "stream_wait"(raw));
        assert_eq!(y.to_vec()?, [5, 10]);
        Ok(())
    });
}

#[test]
#[cfg(target_os = "linux")]
fn the_cudarc_example_runs() {
    let run = || {
        teach::<example::square>();
        example::main().unwrap();
        assert_eq!(stand_in::driver().calls["graph_launch"], 2);
        Ok(())
    };
    if is_built() {
        alone(|it| with_library(it, "cuda", &stand_in::path()), run);
    }
}
