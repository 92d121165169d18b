//! Times the CPU benchmark's kernels on a GPU, beside nvcc's builds of them and beside a plain
//! copy, and checks every result. The last line is JSON.
//!
//! `cargo bench --bench gpu -- scan-large latency` runs only what has one of those in its name.
//! `--build-peers FOLDER` only runs nvcc, for a GPU machine that has none.

#[path = "../kernels/mod.rs"]
mod kernels;
mod nvcc;
mod products;

use cudarc::driver::{CudaContext, result};
use kernarg::prelude::*;
use kernels::timing::{is_wanted, least_times};
use kernels::{CASES, Case, Outcome, Run, Size};
use std::env;

/// A timed run is this many launches and one wait, so that the wait's latency hides no difference.
const SERIES: usize = 20;
const MEMORY_BOUND: [&str; 6] = ["saxpy", "reduction", "scan", "stencil", "transpose", "softmax"];

#[kernel(workgroup = 32)]
fn empty() {}

/// Something to time that has no result. Its argument says whether to wait.
struct Step<F>(F);

impl<F: FnMut(bool) -> Outcome> Run for Step<F> {
    fn start(&mut self) -> Outcome {
        self.0(false)
    }

    fn run(&mut self) -> Outcome {
        self.0(true)
    }

    fn output(&self) -> Outcome<Vec<u8>> {
        Err("it has no output".into())
    }
}

/// The least microseconds of one launch of each, in a series of `count` with one wait.
fn times(runs: &mut [Box<dyn Run + '_>], count: usize) -> Outcome<Vec<f64>> {
    let series = runs.iter_mut().map(|run| {
        Box::new(Step(move |_| (1..count).try_for_each(|_| run.start()).and_then(|()| run.run())))
            as Box<dyn Run>
    });
    Ok(least_times(&mut series.collect::<Vec<_>>())?
        .iter()
        .map(|millis| 1e3 * millis / count as f64)
        .collect())
}

/// Prints one row. Returns our speed as a share of nvcc's best, and of a copy that moves as much.
fn compare(
    name: &str,
    case: &Case,
    size: Size,
    device: &Device,
    peer: Option<&nvcc::Peer>,
) -> Outcome<[Option<f64>; 2]> {
    let workload = (case.workload)(size);
    let mut runs = vec![workload.on_device(device)?];
    for (peer, form) in
        peer.into_iter().flat_map(|peer| nvcc::forms(case).map(move |form| (peer, form)))
    {
        runs.push(Box::new(peer.load(case, form, &*workload)?));
    }
    for (index, run) in runs.iter_mut().enumerate() {
        let who = if index == 0 { "kernarg" } else { "nvcc" };
        workload.check(&mut **run).map_err(|error| format!("{name} by {who}: {error}"))?;
    }
    // Only saxpy reads its output.
    let lengths: Vec<_> = workload.buffers().iter().map(|bytes| bytes.len()).collect();
    let moved =
        lengths.iter().chain(lengths.last().filter(|_| case.name == "saxpy")).sum::<usize>();
    let (from, mut to) = (device.zeros::<u8>(moved / 2)?, device.zeros(moved / 2)?);
    runs.push(Box::new(Step(move |wait| {
        device.copy(&from, &mut to)?;
        Ok(if wait { device.synchronize() } else { Ok(()) }?)
    })));
    let [ours, peers @ .., copy] = &times(&mut runs, SERIES)?[..] else {
        unreachable!("there are two runs")
    };
    let copy = MEMORY_BOUND.contains(&case.name).then_some(*copy);
    let shares = [peers.iter().copied().reduce(f64::min), copy].map(|time| Some(time? / ours));
    let [of_nvcc, of_copy] =
        shares.map(|share| share.map(|it| format!("{it:.2}")).unwrap_or_default());
    println!("{name:18}{ours:12.1}{of_nvcc:>10}{of_copy:>10}");
    Ok(shares)
}

/// The microseconds of an empty launch and its wait, and of the bare calls on CUDA.
fn latency(device: &Device) -> Outcome<Vec<f64>> {
    let mut runs: Vec<Box<dyn Run>> = vec![Box::new(Step(|_| {
        Ok(empty::launch(device, Grid::workgroups(1)).and_then(|()| device.synchronize())?)
    }))];
    if device.info().backend == "cuda" {
        let ptx = device.info().targets.iter().find_map(|&target| empty::code_object(target));
        let ptx = [ptx.ok_or("nothing was built for this GPU")?, &[0]].concat();
        let stream = device.as_raw()?.cast();
        // SAFETY: `main` has made the context current, and the kernel takes no arguments.
        unsafe {
            let function = result::module::get_function(
                result::module::load_data(ptx.as_ptr().cast())?,
                c"empty".into(),
            )?;
            runs.push(Box::new(Step(move |_| {
                result::launch_kernel(function, (1, 1, 1), (32, 1, 1), 0, stream, &mut [])?;
                Ok(result::stream::synchronize(stream)?)
            })));
        }
    }
    times(&mut runs, 1)
}

fn main() -> Outcome {
    if let Some(folder) = env::args_os().skip_while(|word| word != "--build-peers").nth(1) {
        return nvcc::build(folder.as_ref(), "all-major");
    }
    let (device, scratch) = (Device::best()?, tempfile::tempdir()?);
    let info = device.info();
    if !info.is_gpu && env::var_os("KERNARG_DEVICE").is_none() {
        println!("There is no GPU, so nothing was measured.");
        return Ok(());
    }
    let context = (info.backend == "cuda").then(|| CudaContext::new(info.number)).transpose()?;
    let peer = context.as_ref().and_then(|context| {
        let peer = nvcc::Peer::new(context.default_stream(), &info.chip, scratch.path());
        peer.inspect_err(|error| println!("There is no peer: {error}")).ok()
    });
    println!("{device}\n{:18}{:>12}{:>10}{:>10}", "", "microseconds", "of nvcc", "of a copy");
    let mut large = Vec::new();
    for (size, label) in [(Size::Small, "small"), (Size::Large, "large")] {
        for case in CASES {
            let name = format!("{}-{label}", case.name);
            if is_wanted(&name) {
                let shares = compare(&name, case, size, &device, peer.as_ref())?;
                large.extend((size == Size::Large).then_some(shares));
            }
        }
    }
    products::measure(&device)?;
    let latency = if is_wanted("latency") { latency(&device)? } else { Vec::new() };
    let worst = |column: usize| large.iter().filter_map(|shares| shares[column]).reduce(f64::min);
    let figures = serde_json::json!({
        "device": device.to_string(),
        "worst_of_nvcc": worst(0),
        "worst_of_copy": worst(1),
        "latency_us": latency.first(),
        "bare_latency_us": latency.get(1),
    });
    println!("{figures}");
    Ok(())
}
