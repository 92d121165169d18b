//! What a launch costs the host. The last line is JSON.
//!
//! The GPU back ends call a stand-in driver that does nothing, so only their own work is timed.
//! The CPU back end is compared with each OpenCL runtime for the CPU that is installed.

#[path = "../tests/support/heap.rs"]
mod heap;

use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use kernarg::prelude::*;
use kernarg_stand_in as stand_in;
use opencl3::command_queue::CommandQueue;
use opencl3::device::{CL_DEVICE_TYPE_CPU, get_all_devices};
use opencl3::memory::{CL_MEM_READ_WRITE, ClMem};
use std::error::Error;
use std::ffi::c_void;
use std::hint::black_box;
use std::ptr::{null, null_mut};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[global_allocator]
static HEAP: heap::Counting = heap::Counting;

const COUNTS: [usize; 3] = [1, 8, 32];
const ENDURANCE: usize = 10_000_000;

/// Half of the arguments are buffers. The body reads each, so that none is left out.
macro_rules! kernels {
    ($($name:ident($($x:ident $a:ident),* $(; $last:ident)?);)*) => {$(
        #[kernel]
        fn $name($($x: &[f32], $a: f32,)* $($last: f32,)? mut y: Each<f32>) {
            *y = 1.0 $(+ $a * $x[0])* $(+ $last)?;
        }

        impl $name {
            /// Launches it with buffers of its own, which hold 1.
            fn launcher(device: &Device) -> Result<impl FnMut() -> *const f32> {
                let ($($x,)* mut y,) = ($({ let $x = [1.0_f32]; device.upload(&$x)? },)* device.zeros(1)?,);
                Ok(move || {
                    let (grid, [$($a,)* $($last)?]): (_, [f32; _]) = (Grid::cover(black_box(1)), [black_box(2.0); _]);
                    $name::launch(black_box(device), grid, $(&$x, $a,)* $($last,)? &mut y).unwrap();
                    y.as_ptr()
                })
            }
        }
    )*};
}

kernels! {
    one();
    eight(x0 a0, x1 a1, x2 a2; last);
    thirty_two(
        x0 a0, x1 a1, x2 a2, x3 a3, x4 a4, x5 a5, x6 a6, x7 a7, x8 a8, x9 a9, x10 a10, x11 a11, x12 a12,
        x13 a13, x14 a14; last
    );
}

/// The nanoseconds of one call, in the fastest of many batches.
fn time<T>(batch: u32, mut call: impl FnMut() -> T) -> f64 {
    let one_batch = |_| {
        let start = Instant::now();
        (0..batch).for_each(|_| _ = black_box(call()));
        start.elapsed().as_secs_f64() * 1e9 / f64::from(batch)
    };
    (0..300).map(one_batch).fold(f64::INFINITY, f64::min)
}

/// Times `call` while the stand-in does nothing. Its first run loads what it needs.
fn time_idle<T>(mut call: impl FnMut() -> T) -> f64 {
    idle(|| time(10_000, &mut call))
}

fn idle<T>(work: impl FnOnce() -> T) -> T {
    stand_in::do_nothing(true);
    let result = work();
    stand_in::do_nothing(false);
    result
}

fn bare() -> f64 {
    type Address = *const c_void;
    type Launch =
        extern "C" fn(Address, u32, u32, u32, u32, u32, u32, u32, Address, Address, Address) -> i32;
    // SAFETY: that is its type, and it reads nothing while it does nothing.
    let launch: Launch = unsafe { stand_in::function("cuLaunchKernel") };
    time_idle(|| launch(null(), 1, 1, 1, 256, 1, 1, 0, null(), null(), null()))
}

fn ours(device: &Device) -> Result<[f64; 3]> {
    Ok([
        time_idle(one::launcher(device)?),
        time_idle(eight::launcher(device)?),
        time_idle(thirty_two::launcher(device)?),
    ])
}

fn prepared(device: &Device) -> Result<f64> {
    let ([x0, x1, x2], mut y) = ([(); 3].map(|()| device.zeros(1)), device.zeros(1)?);
    let mut launch =
        eight::prepare(device, Grid::cover(1), &x0?, 2.0, &x1?, 2.0, &x2?, 2.0, 2.0, &mut y)?;
    Ok(time_idle(|| {
        eight::set_last(&mut launch, black_box(3.0)).and_then(|()| launch.launch(device)).unwrap();
    }))
}

/// On its default stream, where it keeps no events and is fastest.
fn cudarc(count: usize) -> Result<f64> {
    let context = CudaContext::new(0)?;
    let ptx = str::from_utf8(one::code_object(Target::Sm75).ok_or("it needs the target sm_75")?)?;
    let (function, stream) =
        (context.load_module(ptx.into())?.load_function("one")?, context.default_stream());
    let inputs = (1..count / 2).map(|_| stream.alloc_zeros::<f32>(1));
    let (inputs, mut y) =
        (inputs.collect::<std::result::Result<Vec<_>, _>>()?, stream.alloc_zeros::<f32>(1)?);
    let nanoseconds = time_idle(|| {
        let (mut launch, a) = (stream.launch_builder(&function), black_box(2.0_f32));
        for x in &inputs {
            launch.arg(x).arg(&a);
        }
        if count > 1 {
            launch.arg(&a);
        }
        // SAFETY: the driver does nothing.
        unsafe { launch.arg(&mut y).launch(LaunchConfig::for_num_elems(black_box(1))) }.unwrap();
    });
    stream.synchronize()?;
    Ok(nanoseconds)
}

/// A launch of one work-item and the wait for it. The arguments are set once, before the timing.
fn opencl(id: opencl3::types::cl_device_id) -> Result<f64> {
    const SOURCE: &str =
        "kernel void eight(global const float *x0, float a0, global const float *x1,
        float a1, global const float *x2, float a2, global float *y, float last) {
            *y = 1 + a0 * *x0 + a1 * *x1 + a2 * *x2 + last;
        }";
    let context = opencl3::context::Context::from_device(&id.into())?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let program = opencl3::program::Program::create_and_build_from_source(&context, SOURCE, "")?;
    let (kernel, mut result) = (opencl3::kernel::Kernel::create(&program, "eight")?, [0.0]);
    let mut buffers = Vec::new();
    // SAFETY: the arguments are the kernel's, and the buffers outlive its runs.
    unsafe {
        for pair in 0..4 {
            let mut buffer =
                opencl3::memory::Buffer::<f32>::create(&context, CL_MEM_READ_WRITE, 1, null_mut())?;
            queue.enqueue_write_buffer(&mut buffer, 1, 0, &[1.0], &[])?;
            kernel.set_arg(2 * pair, &buffer.get())?;
            kernel.set_arg(2 * pair + 1, &2.0_f32)?;
            buffers.push(buffer);
        }
        let nanoseconds = time(20, || {
            queue.enqueue_nd_range_kernel(kernel.get(), 1, null(), &1, &1, &[]).unwrap();
            queue.finish().unwrap();
        });
        queue.enqueue_read_buffer(&buffers[3], 1, 0, &mut result, &[])?;
        assert_eq!(result, [9.0]);
        Ok(nanoseconds)
    }
}

fn cpu() -> Result<f64> {
    let device = Device::cpu();
    let mut launch = eight::launcher(&device)?;
    let nanoseconds = time(10_000, || (launch(), device.synchronize().unwrap()));
    // SAFETY: the CPU's buffers are the host's memory, and the launcher keeps this one.
    assert_eq!(unsafe { *launch() }, 9.0);
    Ok(nanoseconds)
}

/// The allocations in warm launches of each kernel. Ten million of them must leak nothing.
fn allocations(device: &Device) -> Result<usize> {
    let mut all = (one::launcher(device)?, eight::launcher(device)?, thirty_two::launcher(device)?);
    let mut round = || (all.0(), all.1(), all.2());
    // OpenCL's driver is a real one, which queues every launch.
    let rounds = if device.info().backend == "opencl" { 1000 } else { ENDURANCE.div_ceil(3) };
    round();
    let before = (stand_in::driver().live(), heap::BYTES.load(Relaxed));
    let count = idle(|| heap::allocations_in(|| (0..rounds).for_each(|_| _ = round())));
    assert_eq!((stand_in::driver().live(), heap::BYTES.load(Relaxed)), before);
    println!(
        "{}: {count} allocations in {} launches, and no leak",
        device.info().backend,
        3 * rounds
    );
    Ok(count)
}

fn main() -> Result<()> {
    for variable in ["KERNARG_HIP_LIBRARY", "KERNARG_CUDA_LIBRARY"] {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var(variable, stand_in::path()) };
    }
    let bare = bare();
    println!(
        "a bare call of the driver: {bare:.1} ns\nnanoseconds added, with {COUNTS:?} arguments:"
    );
    let show = |name: &str, times: [f64; 3]| {
        let added = times.map(|time| time - bare);
        println!("  {name:14}{added:7.1?}");
        added[1]
    };
    let (hip, cuda) = (Device::named("hip")?, Device::named("cuda")?);
    // Each back end's context is then current, as it is in a program that has one device.
    let peer = show("cudarc", [cudarc(COUNTS[0])?, cudarc(COUNTS[1])?, cudarc(COUNTS[2])?]);
    let added = show("kernarg, CUDA", ours(&cuda)?).max(show("kernarg, HIP", ours(&hip)?));
    println!("  prepared with 8, and one replaced: {:.1}", prepared(&cuda)? - bare);

    let (cpu, mut fastest) = (cpu()?, None::<f64>);
    println!(
        "nanoseconds for a launch with 8 arguments and its wait:\n  {cpu:8.1} {}",
        Device::cpu()
    );
    for id in get_all_devices(CL_DEVICE_TYPE_CPU).unwrap_or_default() {
        let platform =
            opencl3::platform::Platform::new(opencl3::device::Device::new(id).platform()?);
        let time = opencl(id)?;
        println!("  {time:8.1} {}", platform.name()?);
        fastest = Some(fastest.map_or(time, |best| best.min(time)));
    }

    let mut devices = Device::all();
    devices.retain(|device| device.info().number == 0);
    let allocations = devices.iter().map(allocations).sum::<Result<usize>>()?;
    let rounded = |value: f64| (value * 10.0).round() / 10.0;
    let figures = serde_json::json!({
        "allocations": allocations,
        "added_ns": rounded(added),
        "cudarc_added_ns": rounded(peer),
        "cpu_vs_opencl": fastest.map(|fastest| rounded(fastest / cpu)),
    });
    println!("{figures}");
    Ok(())
}
