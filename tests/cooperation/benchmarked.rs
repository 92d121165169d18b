//! The kernels that the benchmarks time.

use crate::device;
use crate::kernels::gfx942::clang;
use crate::kernels::machine_code::{CLANG, MachineCode, OBJDUMP};
use crate::kernels::{CASES, Outcome, Size};
use crate::support::tool;
use kernarg::Target;

#[test]
fn each_gives_the_expected_result() -> Outcome {
    for case in CASES {
        let workload = (case.workload)(Size::Small);
        for mut run in [workload.on_device(&device())?, workload.on_rayon()] {
            workload.check(&mut *run).map_err(|error| format!("{}: {error}", case.name))?;
        }
    }
    Ok(())
}

#[test]
fn none_has_scratch_memory_or_flat_accesses() -> Outcome {
    let Some(_) = tool(OBJDUMP) else { return Ok(()) };
    for case in CASES {
        let Some(object) = (case.code_object)(Target::Gfx942) else { continue };
        let MachineCode { scratch_bytes, listing, .. } = MachineCode::read(object)?;
        assert!(
            scratch_bytes == 0 && listing.contains("global_") && !listing.contains("flat_"),
            "{listing}"
        );
    }
    Ok(())
}

#[test]
fn their_opencl_c_has_no_warnings() -> Outcome {
    let (Some(_), Some(_)) = (tool(CLANG), tool(OBJDUMP)) else { return Ok(()) };
    for case in CASES {
        for form in case.forms() {
            clang(case.opencl, &["--target=spir64", "-c", "-emit-llvm", &format!("-D{form}")])?;
        }
        let by_clang = case.by_clang()?;
        assert!(
            case.work().is_none_or(|work| by_clang.inner_loop(work).is_some()),
            "{}",
            case.name
        );
    }
    Ok(())
}
