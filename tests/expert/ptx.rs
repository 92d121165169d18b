//! NVIDIA's assembler accepts the PTX of every typed operation.

use crate::support::path_from;
use crate::{arithmetic, data, matrix, raw, tuning, waves};
use half::{bf16, f16};
use kernarg::Target;
use kernarg::expert::F8E4M3;
use std::fs;
use std::process::Command;

#[test]
fn ptxas_accepts_it_without_local_memory() {
    let Some(ptxas) = path_from("KERNARG_TEST_PTXAS", "ptxas") else { return };
    let folder = tempfile::tempdir().unwrap();
    for (code, instruction) in [
        (raw::each_family::code_object as fn(_) -> _, "add.u32"),
        (arithmetic::packed::code_object, "dp4a.s32.s32"),
        (arithmetic::pairs::code_object, "fma.rn.f16x2"),
        (data::copies::code_object, "ld.cs.v4.b32"),
        (waves::moves::code_object, "shfl.sync"),
        (matrix::product::<f16>::code_object, "mma.sync"),
        (matrix::product::<bf16>::code_object, ".sync"),
        (matrix::product::<i8>::code_object, ".sync"),
        (matrix::product::<F8E4M3>::code_object, "shfl.sync"),
        (tuning::bounded::code_object, ".maxnreg"),
    ] {
        // It no longer knows the oldest.
        for (target, ptx) in Target::NVIDIA[1..].iter().filter_map(|&it| Some((it, code(it)?))) {
            let text = String::from_utf8_lossy(ptx);
            assert!(
                text.contains(instruction) && !text.contains(".local"),
                "{instruction} on {target}:\n{text}"
            );
            fs::write(folder.path().join("k.ptx"), ptx).unwrap();
            let mut command = Command::new(&ptxas);
            let output = command
                .current_dir(&folder)
                .args(["-arch", target.name(), "k.ptx"])
                .output()
                .unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
    }
}
