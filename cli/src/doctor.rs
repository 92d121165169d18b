//! `cargo kernarg doctor`.

use crate::output::{Output, counted};
use anstyle::{AnsiColor, Style};
use kernarg::abi::Arena;
use kernarg::{Device, Target};
use kernarg_binary::printable;
use kernarg_compiler::{Toolchain, compile_ir, configured_targets_of};
use serde::Serialize;
use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

/// The body of the kernel that is built for each target.
const EMPTY_BODY: &str = "define void @kernarg.body(ptr %segment, ptr %unused) { ret void }";

#[derive(Serialize)]
struct Report {
    rustc: Option<String>,
    targets: Vec<TargetReport>,
    drivers: Vec<Driver>,
    /// The device that `Device::best()` gives.
    best: Option<String>,
}

#[derive(Serialize)]
struct TargetReport {
    name: &'static str,
    /// A build in this folder would include it.
    configured: bool,
    /// Why it cannot be built.
    problem: Option<String>,
}

#[derive(Serialize)]
struct Driver {
    name: &'static str,
    devices: Vec<DeviceReport>,
    /// Why it has no devices.
    problem: Option<String>,
}

#[derive(Serialize)]
struct DeviceReport {
    /// As `KERNARG_DEVICE` takes it.
    id: String,
    name: String,
    /// Why a build in this folder could not launch on it.
    problem: Option<String>,
}

pub fn run(out: &mut Output) -> io::Result<()> {
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    let version = Command::new(&rustc).arg("--version").output().ok();
    let version = version.filter(|output| output.status.success());
    let configured = configured_targets_of(crate::package::manifest().ok());
    let configured = configured.map_err(|error| out.fail("targets", error)).unwrap_or_default();
    let report = Report {
        rustc: version.map(|output| String::from_utf8_lossy(&output.stdout).trim().to_owned()),
        targets: targets(Path::new(&rustc), &configured),
        drivers: Device::backends().map(|(name, found)| driver(name, found, &configured)).collect(),
        best: Device::best().map_err(|error| out.fail("device", error)).ok().map(|it| id(&it)),
    };
    if report.targets.iter().any(|target| target.configured && target.problem.is_some()) {
        out.fail("targets", "this toolchain cannot build all that are configured");
    }
    if out.json { out.finish_json(report) } else { report.write(out) }
}

/// Builds a kernel for each target, since only that shows that LLVM and the linker can.
fn targets(rustc: &Path, configured: &[Target]) -> Vec<TargetReport> {
    let scratch = tempfile::tempdir().map_err(|error| format!("no temporary folder: {error}"));
    let toolchain =
        scratch.as_ref().map_err(String::clone).and_then(|it| Toolchain::load(rustc, it.path()));
    let arena = Arena::new();
    let layout = arena.plan(arena.signature("probe", [("n", arena.number::<u32>())]));
    let report = |&target: &Target| TargetReport {
        name: target.name(),
        configured: configured.contains(&target),
        problem: match &toolchain {
            Ok(toolchain) => compile_ir(toolchain, EMPTY_BODY, "probe", &layout, &[target]).err(),
            Err(error) => Some(error.clone()),
        },
    };
    Target::ALL.iter().map(report).collect()
}

fn id(device: &Device) -> String {
    format!("{}:{}", device.info().backend, device.info().number)
}

fn driver(name: &'static str, found: kernarg::Result<Vec<Device>>, built: &[Target]) -> Driver {
    let describe = |device: &Device| DeviceReport {
        id: id(device),
        name: device.to_string(),
        problem: match &device.info().targets[..] {
            [] if name == "cpu" => None,
            [] => Some("no target is for this device".into()),
            targets if targets.iter().any(|target| built.contains(target)) => None,
            [best, ..] => Some(format!("add `{best}` to the targets")),
        },
    };
    let (devices, problem) = match found {
        Ok(devices) if devices.is_empty() => (devices, Some("its driver has no device".into())),
        Ok(devices) => (devices, None),
        Err(error) => (Vec::new(), Some(error.to_string())),
    };
    Driver { name, devices: devices.iter().map(describe).collect(), problem }
}

impl Report {
    fn write(&self, out: &mut Output) -> io::Result<()> {
        let [bold, red] =
            [Style::new().bold(), AnsiColor::Red.on_default()].map(|it| out.palette.style(it));
        let rustc = printable(self.rustc.as_deref().unwrap_or("no rustc"));
        writeln!(out, "{bold}Targets{bold:#} ({rustc})")?;
        let mut groups = Vec::<(_, Vec<_>)>::new();
        for TargetReport { name, configured, problem } in &self.targets {
            let key = (problem.as_deref(), problem.is_none() && !configured);
            match groups.iter_mut().find(|group| group.0 == key) {
                Some((_, names)) => names.push(*name),
                None => groups.push((key, vec![*name])),
            }
        }
        groups.sort();
        for ((problem, is_optional), names) in groups {
            let names = names.join(" ");
            match problem.map(printable) {
                Some(problem) => {
                    writeln!(out, "  {red}cannot build{red:#}  {names}\n    {problem}")?
                }
                None if is_optional => writeln!(out, "  on request    {names}")?,
                None => writeln!(out, "  built here    {names}")?,
            }
        }
        writeln!(out, "\n{bold}Drivers{bold:#}")?;
        for Driver { name, devices, problem } in &self.drivers {
            let found = problem.clone().unwrap_or_else(|| counted(devices.len(), "device"));
            writeln!(out, "  {name:<7} {}", printable(&found))?;
            for DeviceReport { id, name, problem } in devices {
                let best =
                    if self.best.as_ref() == Some(id) { ", which programs will use" } else { "" };
                let problem = problem.as_ref().map(|it| format!(": {red}{it}{red:#}"));
                writeln!(
                    out,
                    "    {id:<9} {}{best}{}",
                    printable(name),
                    problem.unwrap_or_default()
                )?;
            }
        }
        Ok(())
    }
}
