//! Runs a kernel on cudarc's memory and stream, and inside a graph that cudarc captures.
//!
//! It needs an NVIDIA GPU. PyTorch, rocBLAS, NCCL and RCCL give addresses and streams in the same way.

use cudarc::driver::sys::CUgraphInstantiate_flags_enum as GraphFlags;
use cudarc::driver::sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL;
use cudarc::driver::{CudaContext, DevicePtrMut};
use kernarg::prelude::*;

/// Squares each element.
#[kernel]
pub fn square(mut y: Each<f32>) {
    *y *= *y;
}

/// Squares four numbers three times.
pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::named("cuda")?;
    let their_stream = CudaContext::new(device.info().number)?.new_stream()?;
    let mut theirs = their_stream.clone_htod(&[0.0_f32, 1.0, 2.0, 3.0])?;
    {
        let (address, _in_use) = theirs.device_ptr_mut(&their_stream);
        // SAFETY: both outlive this block, and every use of the memory is on this stream.
        let (stream, mut y) = unsafe {
            let stream = device.wrap_stream(their_stream.cu_stream().cast());
            let y = stream.wrap_buffer(address as *mut f32, 4);
            (stream, y)
        };
        // The first launch loads the kernel, which a capture does not allow.
        square::launch(&stream, Grid::cover(4), &mut y)?;

        their_stream.begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL)?;
        square::launch(&stream, Grid::cover(4), &mut y)?;
        let graph = their_stream.end_capture(GraphFlags(0))?;
        let graph = graph.ok_or("nothing was captured")?;
        graph.launch()?;
        graph.launch()?;
        stream.synchronize()?;
    }
    let results = their_stream.clone_dtoh(&theirs)?;
    assert_eq!(results, [0.0, 1.0, 256.0, 6561.0]);
    println!("{device}: {results:?}");
    Ok(())
}
