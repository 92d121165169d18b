//! The runtime, on the device that `KERNARG_DEVICE` names.
//!
//! `drivers` runs the other modules again on the stand-in for HIP and CUDA, and adds what only a
//! stand-in or the vendors' own files can show.

mod bad_input;
mod drivers;
#[path = "../support/heap.rs"]
mod heap;
mod kernels;
mod memory;
mod printing;
mod repeats;
mod streams;
#[path = "../support/mod.rs"]
mod support;
mod threads;

use kernarg::{Device, Result};
use std::env;
use std::process::Command;

#[global_allocator]
static HEAP: heap::Counting = heap::Counting;

/// Set in a process that runs one test for another.
const ALONE: &str = "KERNARG_TEST_ALONE";

fn device() -> Device {
    drivers::teach_stand_in();
    Device::best().unwrap()
}

#[track_caller]
fn refused<T>(outcome: Result<T>, parts: &[&str]) {
    let Err(error) = outcome else { panic!("it was not refused") };
    assert!(parts.iter().all(|part| error.to_string().contains(part)), "{error}");
}

/// Runs this program's tests that `filter` chooses, and returns its standard output and error.
fn run_again(filter: &[&str], set_up: impl FnOnce(&mut Command)) -> [String; 2] {
    let mut command = Command::new(env::current_exe().unwrap());
    set_up(command.args(filter).args(["--nocapture", "--quiet"]));
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success() && !out.contains(" 0 passed"), "{command:?}\n{out}\n{err}");
    [out, err]
}

/// Runs `body` in a process of its own, and returns what that printed. That process gets nothing.
fn alone(
    set_up: impl FnOnce(&mut Command),
    body: impl FnOnce() -> Result<()>,
) -> Option<[String; 2]> {
    if env::var_os(ALONE).is_some() {
        body().unwrap();
        return None;
    }
    let test = std::thread::current().name().unwrap().to_owned();
    Some(run_again(&["--exact", &test], |command| set_up(command.env(ALONE, "1"))))
}
