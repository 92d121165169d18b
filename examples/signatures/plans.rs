//! Shows where two compilers put a kernel's arguments, as their code objects say.

use crate::support::Outcome;
use kernarg_binary::Object;
use std::io::ErrorKind;
use std::process::Command;

const SOURCE: &str = include_str!("kernels.hip");
const COLUMN: usize = 50;

/// clang's code object for gfx942, with as much preloaded as it can, unless there is no clang.
pub fn compile_with_clang() -> Outcome<Option<Vec<u8>>> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("kernels.hip"), SOURCE)?;
    for name in ["clang-22", "amdclang", "clang"] {
        let status = Command::new(name)
            .args(["-O3", "-std=c++20", "-Wall", "-Wextra", "-Werror", "-nogpuinc", "-nogpulib"])
            .args(["--offload-arch=gfx942", "--offload-device-only", "--no-gpu-bundle-output"])
            .args(["-mllvm", "-amdgpu-kernarg-preload-count=16", "-fno-discard-value-names"])
            .args(["kernels.hip", "-o", "kernels.co"])
            .current_dir(&folder)
            .status();
        match status {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Ok(status) if !status.success() => return Err(format!("{name}: {status}").into()),
            status => return Ok(Some(status.and(std::fs::read(folder.path().join("kernels.co")))?)),
        }
    }
    Ok(None)
}

/// A summary, and a line for each argument.
pub fn describe(compiler: &str, file: &[u8], name: &str) -> Outcome<Vec<String>> {
    let object: Object = kernarg_binary::read(file)?.remove(0);
    let kernel = object.kernel(name)?;
    let loads = object.code(kernel).ok_or("the machine code cannot be read")?.loads();
    let loads = loads.iter().filter(|load| !load.fallback).count();
    let (size, preloaded) = (kernel.kernarg_size, kernel.preload.map_or(0, |it| it.size));
    let summary = format!("{compiler}: {size} bytes, {preloaded} preloaded, {loads} loads");
    let arguments = kernel.explicit_arguments().map(|argument| {
        let mark = if argument.end() <= preloaded { "*" } else { " " };
        format!("{:4} {mark} {}", argument.offset, argument.name.as_deref().unwrap_or("?"))
    });
    Ok([summary].into_iter().chain(arguments).collect())
}

pub fn print_side_by_side(columns: &[Vec<String>]) {
    for row in 0..columns.iter().map(Vec::len).max().unwrap_or(0) {
        let cells = columns.iter().map(|lines| lines.get(row).map_or("", String::as_str));
        let line: String = cells.map(|cell| format!("{cell:COLUMN$}")).collect();
        println!("  {}", line.trim_end());
    }
}
