//! Times our SPIR-V on an OpenCL device beside the same algorithms in OpenCL C, on that device.
//!
//! `cargo bench --features opencl --bench opencl -- scan softmax` runs only those kernels.

#[path = "../kernels/mod.rs"]
mod kernels;

use kernarg::Device;
use kernels::opencl::Peer;
use kernels::timing::{geometric_mean, is_wanted, least_times};
use kernels::{CASES, Outcome, Size};

fn main() -> Outcome {
    let (device, peers) = (Device::named("opencl")?, Peer::all());
    let [peer] = &peers[..] else {
        return Err("point OCL_ICD_VENDORS at one OpenCL runtime for the CPU".into());
    };
    println!("{} on {device}; least milliseconds of a launch and its wait", peer.name);
    println!("{:12}{:>10}{:>10}{:>8}", "", "SPIR-V", "OpenCL C", "ratio");
    let mut ratios = Vec::new();
    for case in CASES.iter().filter(|case| is_wanted(case.name)) {
        let workload = (case.workload)(Size::Large);
        let mut runs =
            [workload.on_device(&device)?, Box::new(peer.load(case, "PLAIN", &*workload)?)];
        for run in &mut runs {
            workload.check(&mut **run).map_err(|error| format!("{}: {error}", case.name))?;
        }
        let times = least_times(&mut runs)?;
        ratios.push(times[0] / times[1]);
        println!("{:12}{:10.3}{:10.3}{:8.2}", case.name, times[0], times[1], times[0] / times[1]);
    }
    println!(
        "{}",
        serde_json::json!({ "kernels": ratios.len(), "geomean": geometric_mean(&ratios) })
    );
    Ok(())
}
