//! What kernels add to a debug build, against the same program with plain functions.
//!
//! `cargo bench --bench build -- edits` runs one part. The others are `cold` and `growth`.

mod crates;
#[path = "../../tests/projects/scratch.rs"]
mod scratch;

use crates::Program;
use serde_json::json;
use std::process::Command;
use std::time::Instant;

const KERNELS: usize = 20;
const ROUNDS: usize = 5;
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

/// The processor seconds of a first build of the crate alone, and its largest process's megabytes.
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
    seconds(&program, "build");
    println!("{}", json!(used_by_children()));
}

#[cfg(target_os = "linux")]
fn used_by_children() -> [f64; 2] {
    let mut usage = std::mem::MaybeUninit::<libc::rusage>::zeroed();
    // SAFETY: it writes one `rusage`, for which zeros are valid too.
    let usage = unsafe {
        libc::getrusage(libc::RUSAGE_CHILDREN, usage.as_mut_ptr());
        usage.assume_init()
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    [seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss as f64 / 1024.0]
}

#[cfg(not(target_os = "linux"))]
fn used_by_children() -> [f64; 2] {
    unimplemented!("GPU code is built only on Linux")
}

fn main() {
    if let Ok(kernels) = std::env::var(FIRST_BUILD) {
        return build_once(kernels.parse().unwrap());
    }
    let parts: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_wanted = |part: &str| parts.is_empty() || parts.iter().any(|word| word == part);
    let with = Program::new("with_kernels", KERNELS, false);
    let plain = Program::new("with_functions", KERNELS, true);
    let mut figures = json!({});
    if is_wanted("cold") {
        with.project.cargo("clean", &[]).printed();
        figures["cold_build_seconds"] = json!(seconds(&with, "build"));
    }
    let outputs = [&with, &plain].map(|it| it.project.cargo("run", VARIABLES).printed());
    assert_eq!(outputs[0], outputs[1], "the two programs compute the same");

    let compare = |what: &str, edit, command| {
        let [with, plain] = after_edits([&with, &plain], edit, command);
        println!("{what:36} {with:5.2} s, against {plain:.2} s with plain functions");
        [with, plain]
    };
    let ratio = |[with, plain]: [f64; 2]| json!(with / plain);
    if is_wanted("edits") {
        figures["host_edit_ratio"] =
            ratio(compare("build after a host edit", Program::edit_host, "build"));
        figures["host_item_edit_ratio"] =
            ratio(compare("build after a new host function", Program::add_to_host, "build"));
        figures["check_ratio"] =
            ratio(compare("check after a host edit", Program::edit_host, "check"));
        figures["kernel_edit_seconds"] =
            json!(compare("build after a kernel edit", Program::edit_kernel, "build")[0]);
    }
    if is_wanted("growth") {
        figures["growth"] = json!([KERNELS, 100, 200].map(|kernels| {
            let [seconds, megabytes] = first_build(kernels);
            println!("first build of {kernels:3} kernels: {seconds:5.1} processor seconds, {megabytes:.0} MB");
            json!({ "kernels": kernels, "processor_seconds": seconds, "megabytes": megabytes })
        }));
    }
    println!("{figures}");
}
