//! Compares the gfx942 code of two examples with what clang makes of the same algorithms in HIP.

#[allow(dead_code)]
#[path = "../../examples/gemm/kernel.rs"]
mod gemm;
#[path = "../kernels/machine_code.rs"]
mod machine_code;
#[allow(dead_code)]
#[path = "../../examples/matvec/kernel.rs"]
mod matvec;

use kernarg::Target;
use machine_code::{CLANG, MachineCode, output_of};
use std::process::Command;

const HIP: &str = "-x hip -nogpulib -nogpuinc -O3 -Wall -Wextra -Werror --cuda-device-only \
    --no-gpu-bundle-output --offload-arch=gfx942";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("{:8}{:24}{:>8}{:>8}{:>8}", "", "", "kernarg", "clang", "ratio");
    for (name, code, work) in [
        ("gemm", gemm::gemm::code_object(Target::Gfx942), "v_mfma"),
        ("matvec", matvec::matvec::code_object(Target::Gfx942), "v_dot4"),
    ] {
        let source = format!("{}/benches/codegen/{name}.hip", env!("CARGO_MANIFEST_DIR"));
        let file = tempfile::NamedTempFile::new()?;
        output_of(Command::new(CLANG).args(HIP.split(' ')).arg(source).arg("-o").arg(file.path()))?;
        let measure = |object: &[u8]| -> Result<_, Box<dyn std::error::Error>> {
            let code = MachineCode::read(object)?;
            let (length, count) = code.inner_loop(work).ok_or(format!("no loop has {work}"))?;
            Ok([
                length as f64 / count as f64,
                code.vector_registers.into(),
                code.scratch_bytes.into(),
            ])
        };
        let ours = measure(code.ok_or("gfx942 is not among the targets")?)?;
        let theirs = measure(&std::fs::read(file.path())?)?;
        let labels = [&*format!("instructions / {work}"), "vector registers", "bytes of scratch"]
            .map(String::from);
        for ((label, ours), theirs) in labels.iter().zip(ours).zip(theirs) {
            let ratio = if theirs > 0.0 { format!("{:.2}", ours / theirs) } else { String::new() };
            println!("{name:8}{label:24}{ours:8.2}{theirs:8.2}{ratio:>8}");
        }
    }
    Ok(())
}
