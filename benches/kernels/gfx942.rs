//! What clang makes of a kernel's OpenCL C for gfx942.

use super::machine_code::{CLANG, MachineCode, output_of};
use super::{Case, Outcome, Size};
use std::process::Command;

/// Runs clang on OpenCL C, and fails on any warning.
pub fn clang(source: &str, options: &[&str]) -> Outcome<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let (from, to) = (folder.path().join("kernel.cl"), folder.path().join("kernel"));
    std::fs::write(&from, source)?;
    let strict = ["-cl-std=CL2.0", "-Wall", "-Wextra", "-Werror"];
    output_of(Command::new(CLANG).args(strict).args(options).arg(from).arg("-o").arg(&to))?;
    Ok(std::fs::read(to)?)
}

impl Case {
    /// With reductions and scans on waves, as ours are.
    pub fn by_clang(&self) -> Outcome<MachineCode> {
        let [_, [width, height]] = (self.workload)(Size::Small).grid();
        let source = [include_str!("amdgcn.cl"), self.opencl].concat();
        let (width, height) = (format!("-DWIDTH={width}"), format!("-DHEIGHT={height}"));
        let target = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-O3", "-DWAVES"];
        // Otherwise a kernel has a second copy, for other kernels to call.
        let alone = ["-fvisibility=hidden", "-mllvm", "-amdgpu-internalize-symbols"];
        MachineCode::read(&clang(&source, &[&target[..], &alone, &[&width, &height]].concat())?)
    }

    /// Starts the instructions that each round of the kernel's innermost loop has a fixed number of.
    pub fn work(&self) -> Option<&'static str> {
        match self.name {
            "histogram" => Some("ds_add"),
            "product" => Some("s_barrier"),
            "softmax" => Some("v_exp"),
            "nbody" => Some("v_rsq"),
            "mandelbrot" => Some("s_cbranch"),
            _ => None,
        }
    }
}
