//! What happens once in a process, or writes to its output. Each run is a child of this program.

use crate::graphs::add;
use crate::{Outcome, Table};
use kernarg::prelude::*;
use std::hint::black_box;
use std::io::{Read, Seek};
use std::process::Command;
use std::time::Instant;

/// Tells a child its job and its size.
pub const JOB: &str = "KERNARG_BENCH_JOB";
const ROUNDS: usize = 7;
/// A GPU has room for only so many lines between two waits.
const LINES_AT_ONCE: usize = 1000;

#[kernel(workgroup = 1)]
fn speak(id: GlobalId, scale: f32) {
    kernarg::println!("item {} has {:.2}", id.x(), id.x() as f32 * scale);
}

/// Does a job, and writes its seconds to standard error.
pub fn child(job: &str) -> Outcome {
    let (job, size) = job.split_once(' ').ok_or("a job has a size")?;
    let size: usize = size.parse()?;
    let batches = || (0..size).step_by(LINES_AT_ONCE).map(|done| LINES_AT_ONCE.min(size - done));
    let mut start = Instant::now();
    match job {
        "launch" => {
            let device = Device::best()?;
            let mut buffer = device.zeros(size)?;
            add::launch(&device, Grid::cover(size), 1, &mut buffer)?;
            assert_eq!(device.read(&buffer.slice(size - 1..)?)?, [1]);
        }
        "loop" => {
            let mut values = vec![0_u32; size];
            black_box(&mut values).iter_mut().for_each(|value| *value += 1);
            assert_eq!(black_box(values)[size - 1], 1);
        }
        "kernel-print" => {
            let device = Device::best()?;
            speak::launch(&device, Grid::cover(0), 0.5)?;
            start = Instant::now();
            for lines in batches() {
                speak::launch(&device, Grid::cover(lines), 0.5)?;
                device.synchronize()?;
            }
        }
        "host-print" => {
            for id in batches().flat_map(|lines| 0..lines) {
                println!("item {id} has {:.2}", id as f32 * 0.5);
            }
        }
        _ => return Err(format!("{job} is no job").into()),
    }
    eprint!("{}", start.elapsed().as_secs_f64());
    Ok(())
}

/// The least seconds of some children, each of which must print this many lines to a file.
fn least_time(job: &str, size: usize, lines: usize) -> Outcome<f64> {
    (0..ROUNDS).try_fold(f64::INFINITY, |least, _| {
        let (mut file, mut printed) = (tempfile::tempfile()?, String::new());
        let mut command = Command::new(std::env::current_exe()?);
        let output =
            command.env(JOB, format!("{job} {size}")).stdout(file.try_clone()?).output()?;
        let said = String::from_utf8(output.stderr)?;
        assert!(output.status.success(), "{job}: {said}");
        file.rewind()?;
        file.read_to_string(&mut printed)?;
        assert_eq!(printed.lines().count(), lines);
        Ok(least.min(said.parse()?))
    })
}

pub fn first_launch(_: &Device, table: &mut Table) -> Outcome {
    for items in [100, 20_000_000] {
        let (ours, floor) = (least_time("launch", items, 0)?, least_time("loop", items, 0)?);
        let name = format!("first launch, {items} items");
        table.add(&name, ours, Some(("`vec!` and a loop", floor)));
    }
    Ok(())
}

pub fn printing(_: &Device, table: &mut Table) -> Outcome {
    for lines in [10, 50_000] {
        let [ours, floor] = ["kernel-print", "host-print"].map(|job| least_time(job, lines, lines));
        table.add(&format!("print {lines} lines"), ours?, Some(("`std::println!`", floor?)));
    }
    Ok(())
}
