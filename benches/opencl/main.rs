//! Times our SPIR-V on an OpenCL device beside the same algorithms in OpenCL C, on that device.
//!
//! `cargo bench --features opencl --bench opencl -- scan softmax` runs only those kernels.

#[path = "../kernels/mod.rs"]
mod kernels;

use kernarg::Device;
use kernels::opencl::Peer;
use kernels::timing::{geometric_mean, is_wanted};
use kernels::{CASES, Outcome, Run, Size};
use std::time::Instant;

const ROUNDS: usize = 3;

/// The milliseconds that this process's threads have run. Other programs do not add to them.
fn cpu_time() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes one value.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
}

/// The milliseconds of one launch and its wait: of the CPU, and of the clock.
fn time(run: &mut dyn Run) -> Outcome<[f64; 2]> {
    let (cpu, clock) = (cpu_time(), Instant::now());
    run.run()?;
    Ok([cpu_time() - cpu, clock.elapsed().as_secs_f64() * 1e3])
}

fn main() -> Outcome {
    let (device, peers) = (Device::named("opencl")?, Peer::all());
    let [peer] = &peers[..] else {
        return Err("point OCL_ICD_VENDORS at one OpenCL runtime for the CPU".into());
    };
    println!("{} on {device}; least milliseconds of CPU time", peer.name);
    println!("{:12}{:>10}{:>10}{:>8}{:>14}", "", "SPIR-V", "OpenCL C", "ratio", "by the clock");
    let (mut by_cpu, mut by_clock) = (Vec::new(), Vec::new());
    for case in CASES.iter().filter(|case| is_wanted(case.name)) {
        let workload = (case.workload)(Size::Large);
        let mut runs =
            [workload.on_device(&device)?, Box::new(peer.load(case, "PLAIN", &*workload)?)];
        for run in &mut runs {
            workload.check(&mut **run).map_err(|error| format!("{}: {error}", case.name))?;
        }
        let mut least = [[f64::INFINITY; 2]; 2];
        for turn in (0..2).cycle().take(2 * ROUNDS) {
            let times = time(&mut *runs[turn])?;
            least[turn] = [0, 1].map(|clock| least[turn][clock].min(times[clock]));
        }
        let [ours, theirs] = least;
        let [cpu, clock] = [0, 1].map(|clock| ours[clock] / theirs[clock]);
        println!("{:12}{:10.1}{:10.1}{cpu:8.2}{clock:14.2}", case.name, ours[0], theirs[0]);
        by_cpu.push(cpu);
        by_clock.push(clock);
    }
    let [cpu, clock] = [by_cpu, by_clock].map(|ratios| geometric_mean(&ratios));
    println!("{}", serde_json::json!({ "geomean": cpu, "geomean_by_clock": clock }));
    Ok(())
}
