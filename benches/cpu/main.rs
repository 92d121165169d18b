//! Times the CPU back end beside OpenCL runtimes and rayon, and checks every result.
//!
//! `cargo bench --bench cpu -- scan-large softmax` runs only what has one of those in its name.

mod coroutines;
#[path = "../kernels/mod.rs"]
mod kernels;

use kernarg::Device;
use kernels::opencl::Peer;
use kernels::timing::{geometric_mean, is_wanted, least_times};
use kernels::{CASES, Case, Outcome, Run, Size};

fn main() -> Outcome {
    let (device, peers) = (Device::cpu(), Peer::all());
    println!("{}; least milliseconds of a launch and its wait", device.info().chip);
    if peers.is_empty() {
        println!("No OpenCL runtime was found: see docs/figures.md.");
    }
    print!("{:18}{:>9}{:>9}", "", "kernarg", "rayon");
    peers.iter().for_each(|peer| print!("{:>30}", peer.name));
    println!("  speed-up");
    let mut large = Vec::new();
    for (size, label) in [(Size::Small, "small"), (Size::Large, "large")] {
        for case in CASES {
            let name = format!("{}-{label}", case.name);
            if is_wanted(&name) {
                let speed_up = compare(&name, case, size, &device, &peers)?;
                large.extend(speed_up.filter(|_| size == Size::Large));
            }
        }
    }
    if is_wanted("coroutines") {
        coroutines::report(&device)?;
    }
    let worst = large.iter().copied().reduce(f64::min);
    let geomean = worst.map(|_| geometric_mean(&large));
    println!("{}", serde_json::json!({ "peers": peers.len(), "geomean": geomean, "worst": worst }));
    Ok(())
}

/// Prints one row. Returns how many times as long as we do the fastest OpenCL form takes.
fn compare(
    name: &str,
    case: &Case,
    size: Size,
    device: &Device,
    peers: &[Peer],
) -> Outcome<Option<f64>> {
    let workload = (case.workload)(size);
    let mut runs: Vec<Box<dyn Run>> = vec![workload.on_device(device)?, workload.on_rayon()];
    for (run, who) in runs.iter_mut().zip(["kernarg", "rayon"]) {
        workload.check(&mut **run).map_err(|error| format!("{name} on {who}: {error}"))?;
    }
    let mut forms = Vec::new();
    for peer in peers {
        for &form in case.forms() {
            let loaded = peer.load(case, form, &*workload);
            match loaded.and_then(|mut run| workload.check(&mut run).map(|()| run)) {
                Ok(run) => {
                    runs.push(Box::new(run));
                    forms.push((&peer.name, form));
                }
                Err(error) => {
                    let message = format!("{name} as {form} on {}: {error}", peer.name);
                    // The other forms use what OpenCL leaves optional.
                    if form == "PLAIN" {
                        return Err(message.into());
                    } else {
                        eprintln!("left out: {message}")
                    }
                }
            }
        }
    }
    let times = least_times(&mut runs)?;
    print!("{name:18}{:9.3}{:9.3}", times[0], times[1]);
    for peer in peers {
        let own = forms.iter().zip(&times[2..]).filter(|((name, _), _)| **name == peer.name);
        if let Some(((_, form), time)) = own.min_by(|a, b| a.1.total_cmp(b.1)) {
            print!("{:>21}{time:9.3}", form.to_lowercase());
        }
    }
    let speed_up = times[2..].iter().copied().reduce(f64::min).map(|fastest| fastest / times[0]);
    println!("{}", speed_up.map(|ratio| format!("{ratio:10.2}")).unwrap_or_default());
    Ok(speed_up)
}
