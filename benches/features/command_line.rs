//! Whole calls of `cargo kernarg`, which is built first.

use crate::{Outcome, Table};
use kernarg::prelude::*;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

fn build() -> Outcome<PathBuf> {
    let output = Command::new(env!("CARGO"))
        .args(["build", "--release", "-p", "cargo-kernarg", "--message-format=json"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .stderr(Stdio::inherit())
        .output()?;
    let mut messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let program = messages.find_map(|it| it.ok()?["executable"].as_str().map(PathBuf::from));
    Ok(program.ok_or("cargo did not build the command line")?)
}

/// PTX with this many kernels of twelve parameters.
fn module(kernels: usize) -> String {
    let kernel = |index| {
        let types = [".u64", ".u32", ".f32"].iter().cycle().take(12).enumerate();
        let params: Vec<_> = types.map(|(at, name)| format!(".param {name} p{at}")).collect();
        let body = "add.u32 %r1, %r1, %r0;\n".repeat(50);
        format!(".entry k{index}({}) {{\n.reg .b32 %r<2>;\n{body}ret;\n}}\n", params.join(", "))
    };
    let kernels: String = (0..kernels).map(kernel).collect();
    format!(".version 8.0\n.target sm_90\n.address_size 64\n{kernels}")
}

fn call(program: &Path, words: &str, folder: &Path) -> Outcome {
    let mut command = Command::new(program);
    let status =
        command.args(words.split(' ')).current_dir(folder).stdout(Stdio::null()).status()?;
    if status.success() { Ok(()) } else { Err(format!("{command:?}: {status}").into()) }
}

pub fn time(_: &Device, table: &mut Table) -> Outcome {
    let (program, folder) = (build()?, tempfile::tempdir()?);
    let folder = folder.path();
    table.time("cargo kernarg --version", &mut || call(&program, "--version", folder), None)?;
    for kernels in [1, 5000] {
        std::fs::write(folder.join("a.ptx"), module(kernels))?;
        for command in ["inspect", "inspect --json", "diff a.ptx", "bindings"] {
            let name = format!("{}, {kernels} in the file", command.trim_end_matches(" a.ptx"));
            table.time(&name, &mut || call(&program, &format!("{command} a.ptx"), folder), None)?;
        }
    }
    Ok(())
}
