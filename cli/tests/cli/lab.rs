//! Builds test inputs, and runs the command on them.

use crate::support::tool;
use serde_json::Value;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_cargo-kernarg");
pub const PTX: &str = include_str!("../data/kernels.ptx");
pub const PRELOAD: &str = "-mllvm -amdgpu-kernarg-preload-count=32";
const HIP: &str = "-x hip -nogpulib -nogpuinc -O2 -cuid=test";

/// How the command ended.
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Self { status: output.status.code().expect("a signal ended it"), stdout, stderr }
    }

    /// The output of a run that must succeed.
    #[track_caller]
    pub fn text(self) -> String {
        assert_eq!(self.status, 0, "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// Runs a tool that must succeed.
#[track_caller]
pub fn output(program: impl AsRef<OsStr>, options: &str, files: &[impl AsRef<OsStr>]) -> String {
    Run::of(Command::new(program).args(options.split_whitespace()).args(files)).text()
}

/// A folder of inputs, in which commands run.
pub struct Lab(TempDir);

impl Lab {
    pub fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// One that can compile, unless the test is skipped.
    pub fn new() -> Option<Self> {
        tool("clang-22").and(tool("ld.lld-22")).map(|_| Self::empty())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Words are split at spaces.
    pub fn command(&self, program: &str, words: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).args(words.split_whitespace());
        command
    }

    pub fn kernarg(&self, words: &str) -> Run {
        Run::of(&mut self.command(PROGRAM, words))
    }

    fn clang(&self, name: &str, source: &str, options: &str, more: &[&str]) -> Vec<u8> {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(source);
        Run::of(self.command("clang-22", options).args(more).args(["-o", name]).arg(source)).text();
        self.read(name)
    }

    /// A code object with argument names. `more` may hold spaces.
    pub fn opencl(&self, name: &str, source: &str, options: &str, more: &[&str]) -> Vec<u8> {
        let fixed = "-target amdgcn-amd-amdhsa -nogpulib -O2 -cl-kernel-arg-info -mcpu=gfx942";
        self.clang(name, source, &format!("{fixed} {options}"), more)
    }

    pub fn hip(&self, name: &str, options: &str) -> Vec<u8> {
        self.clang(name, "kernels.hip", &format!("{HIP} -c {options}"), &[])
    }

    pub fn code_object(&self, name: &str, chip: &str, options: &str) -> Vec<u8> {
        let alone = "--cuda-device-only --no-gpu-bundle-output";
        self.hip(name, &format!("{alone} --offload-arch={chip} {options}"))
    }

    /// A bundle for two chips.
    pub fn bundle(&self, name: &str, options: &str) -> Vec<u8> {
        let chips = "--offload-arch=gfx942:xnack- --offload-arch=gfx1201";
        self.hip(name, &format!("--cuda-device-only {chips} {options}"))
    }

    /// A shared library with a plain bundle for gfx90a and a compressed one for gfx1100.
    pub fn library(&self, name: &str) -> Vec<u8> {
        self.hip("a.o", "-fPIC --offload-arch=gfx90a");
        self.hip("b.o", "-fPIC --offload-arch=gfx1100 --offload-compress -cuid=other");
        let link = format!("-shared --allow-multiple-definition a.o b.o -o {name}");
        Run::of(&mut self.command("ld.lld-22", &link)).text();
        self.read(name)
    }

    /// A static library of the objects that [`Lab::library`] left.
    pub fn archive(&self, name: &str) -> Option<Vec<u8>> {
        tool("llvm-ar-22")?;
        Run::of(&mut self.command("llvm-ar-22", &format!("rc {name} a.o b.o"))).text();
        Some(self.read(name))
    }
}

/// Where `part` first occurs.
#[track_caller]
pub fn find(bytes: &[u8], part: &[u8]) -> usize {
    bytes.windows(part.len()).position(|window| window == part).unwrap()
}

/// A copy with `new` written at `offset`.
pub fn patched(bytes: &[u8], offset: usize, new: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[offset..][..new.len()].copy_from_slice(new);
    bytes
}

/// A copy with `new` written after the first `key`.
pub fn patched_after(bytes: &[u8], key: &[u8], new: &[u8]) -> Vec<u8> {
    patched(bytes, find(bytes, key) + key.len(), new)
}
