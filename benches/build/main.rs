//! What kernels add to a debug build, against the same program with plain functions.
//!
//! `cargo bench --bench build -- warm` keeps the dependencies, and so skips the cold build.

mod crates;
#[path = "../../tests/projects/scratch.rs"]
mod scratch;

use crates::Program;
use std::process::Command;
use std::time::Instant;

const KERNELS: usize = 20;
const ROUNDS: usize = 7;
/// Tells this program to make one first build, of so many kernels.
const FIRST_BUILD: &str = "KERNARG_BENCH_FIRST_BUILD";
/// The default targets.
const VARIABLES: &[(&str, &str)] = &[("KERNARG_TARGETS", "")];

fn seconds(program: &Program, command: &str) -> f64 {
    let start = Instant::now();
    program.project.cargo(command, VARIABLES).printed();
    start.elapsed().as_secs_f64()
}

/// The median for each program. They take turns, so that a busy machine slows each alike.
fn after_edits<const N: usize>(
    programs: [&Program; N],
    edit: fn(&Program, usize),
    command: &str,
) -> [f64; N] {
    let round = |edition| {
        programs.map(|program| {
            edit(program, edition);
            seconds(program, command)
        })
    };
    // The first round only fills caches.
    let mut rounds: Vec<_> = (1..=ROUNDS + 1).map(round).collect();
    std::array::from_fn(|index| {
        rounds[1..].sort_by(|a, b| a[index].total_cmp(&b[index]));
        rounds[1 + ROUNDS / 2][index]
    })
}

/// The seconds of a first build of the crate alone, and the megabytes of its largest process.
fn first_build(kernels: usize) -> [f64; 2] {
    // A process knows only the peak of all its children together.
    let mut alone = Command::new(std::env::current_exe().unwrap());
    let printed = alone.env(FIRST_BUILD, kernels.to_string()).output().unwrap();
    serde_json::from_slice(&printed.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&printed.stderr)))
}

fn build_once(kernels: usize) {
    let name = format!("kernels_{kernels}");
    let program = Program::new(&name, kernels, false);
    program.project.cargo(&format!("clean -p {name}"), &[]).printed();
    program.project.caches().iter().for_each(|folder| std::fs::remove_dir_all(folder).unwrap());
    println!("{:?}", [seconds(&program, "build"), peak_megabytes()]);
}

#[cfg(target_os = "linux")]
fn peak_megabytes() -> f64 {
    let mut usage = std::mem::MaybeUninit::<libc::rusage>::zeroed();
    // SAFETY: it writes one `rusage`, for which zeros are valid too.
    unsafe {
        libc::getrusage(libc::RUSAGE_CHILDREN, usage.as_mut_ptr());
        usage.assume_init().ru_maxrss as f64 / 1024.0
    }
}

#[cfg(not(target_os = "linux"))]
fn peak_megabytes() -> f64 {
    0.0
}

fn main() {
    if let Ok(kernels) = std::env::var(FIRST_BUILD) {
        return build_once(kernels.parse().unwrap());
    }
    let with = Program::new("with_kernels", KERNELS, false);
    let plain = Program::new("with_functions", KERNELS, true);
    let is_cold = !std::env::args().any(|word| word == "warm");
    let cold = is_cold.then(|| {
        with.project.cargo("clean", &[]).printed();
        seconds(&with, "build")
    });
    let outputs = [&with, &plain].map(|it| it.project.cargo("run", VARIABLES).printed());
    assert_eq!(outputs[0], outputs[1], "the two programs compute the same");

    let compare = |what: &str, edit, command| {
        let [with, plain] = after_edits([&with, &plain], edit, command);
        println!("{what:28} {with:6.2} s, against {plain:.2} s with plain functions");
        [with, plain]
    };
    let host = compare("build after a host edit", Program::edit_host, "build");
    let check = compare("check after a host edit", Program::edit_host, "check");
    let [kernel_edit, _] = compare("build after a kernel edit", Program::edit_kernel, "build");

    let growth = [KERNELS, 100, 200].map(|kernels| {
        let [seconds, megabytes] = first_build(kernels);
        println!("first build of {kernels:3} kernels   {seconds:6.2} s, at most {megabytes:.0} MB");
        serde_json::json!({ "kernels": kernels, "seconds": seconds, "peak_megabytes": megabytes })
    });
    let figures = serde_json::json!({
        "host_edit_ratio": host[0] / host[1],
        "check_ratio": check[0] / check[1],
        "kernel_edit_seconds": kernel_edit,
        "cold_build_seconds": cold,
        "growth": growth,
    });
    println!("{figures}");
}
