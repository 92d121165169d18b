//! Times one call of `inspect` against one of `llvm-readelf --notes`, on `amd-aiter`'s code objects.

#[path = "../../tests/support/mod.rs"]
mod support;
#[path = "../tests/cli/wheel.rs"]
mod wheel;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const ROUNDS: usize = 21;

fn main() {
    let (Some(readelf), Some(files)) = (support::tool("llvm-readelf-22"), wheel::code_objects())
    else {
        return;
    };
    let ours = Path::new(env!("CARGO_BIN_EXE_cargo-kernarg"));
    let commands = [(&*readelf, "--notes"), (ours, "inspect"), (ours, "inspect --json")];
    let mut seconds = commands.map(|_| Vec::new());
    // The commands take turns, so that other work on the machine slows them alike.
    for _ in 0..ROUNDS {
        for ((program, options), seconds) in commands.iter().zip(&mut seconds) {
            let mut command = Command::new(program);
            command.args(options.split(' ')).args(&files).stdout(Stdio::null());
            let start = Instant::now();
            assert!(command.status().unwrap().success());
            seconds.push(start.elapsed().as_secs_f64());
        }
    }
    let medians =
        seconds.map(|mut seconds| *seconds.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1);
    println!("{} code objects, median of {ROUNDS} calls", files.len());
    for ((program, options), median) in commands.iter().zip(medians) {
        let command = format!("{} {options}", program.file_name().unwrap_or_default().display());
        println!("{command:<30} {:>5.0} ms  {:.1}x", 1000.0 * median, medians[0] / median);
    }
}
