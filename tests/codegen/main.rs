//! The two examples use the instructions that they are for, and give right results on the device
//! that `KERNARG_DEVICE` names.

#[path = "../../examples/gemm/kernel.rs"]
mod gemm;
#[path = "../../benches/kernels/machine_code.rs"]
mod machine_code;
#[path = "../../examples/matvec/kernel.rs"]
mod matvec;
#[path = "../support/mod.rs"]
mod support;

use kernarg::expert::intrinsic;
use kernarg::prelude::*;
use machine_code::{MachineCode, OBJDUMP};

#[track_caller]
fn assert_loops_on(
    code: fn(Target) -> Option<&'static [u8]>,
    target: Target,
    instruction: &str,
    count: usize,
) {
    let Some((_, code)) = support::tool(OBJDUMP).zip(code(target)) else {
        return support::skip(&format!("{OBJDUMP} and the target {target}"));
    };
    let code = MachineCode::read(code).unwrap();
    let (_, found) = code.inner_loop(instruction).expect(&code.listing);
    assert!(found.is_multiple_of(count), "{found} of {instruction}: {}", code.listing);
    assert_eq!(code.scratch_bytes, 0);
    assert!(!code.listing.contains("flat_"), "{}", code.listing);
}

#[test]
fn gemm_uses_the_matrix_cores() {
    let code = gemm::gemm::code_object;
    assert_loops_on(code, Target::Gfx942, "v_mfma_f32_16x16x16_f16", 16);
    assert_loops_on(code, Target::Gfx942, "global_load_dwordx4", 1);
    assert_loops_on(code, Target::Gfx1100, "v_wmma_f32_16x16x16_f16", 8);
    assert_loops_on(code, Target::Gfx1201, "v_wmma_f32_16x16x16_f16", 8);
    let Some(ptx) = code(Target::Sm75) else { return support::skip("the target sm_75") };
    let ptx = String::from_utf8_lossy(ptx);
    assert!(ptx.contains("mma.sync.aligned.m16n8k8") && !ptx.contains(".local"), "{ptx}");
}

#[test]
fn matvec_uses_the_dot_instructions() {
    let code = matvec::matvec::code_object;
    assert_loops_on(code, Target::Gfx942, "v_dot4", 8);
    assert_loops_on(code, Target::Gfx1100, "v_dot4", 8);
    let Some(ptx) = code(Target::Sm75) else { return support::skip("the target sm_75") };
    assert!(String::from_utf8_lossy(ptx).contains("dp4a.s32.s32"));
}

#[test]
fn gemm_is_right_at_the_edges() -> kernarg::Result<()> {
    let device = Device::best()?;
    for size @ [rows, columns, depth] in [[1, 1, 32], [131, 67, 64]] {
        let (a, b) = (gemm::sample(rows * depth, 1), gemm::sample(columns * depth, 2));
        let mut c = device.zeros(rows * columns)?;
        gemm::multiply(&device, size, &device.upload(&a)?, &device.upload(&b)?, &mut c)?;
        assert!(c.to_vec()? == gemm::reference(&a, &b, depth), "{size:?}");
    }
    Ok(())
}

#[test]
fn matvec_is_right_at_the_edges() -> kernarg::Result<()> {
    let device = Device::best()?;
    for (rows, blocks) in [(1, 1), (11, 70)] {
        let (weights, x) = matvec::sample(rows, blocks);
        let (file, mut y) = (device.upload(bytemuck::cast_slice(&weights))?, device.zeros(rows)?);
        matvec::multiply(&device, &file, &device.upload(&x)?, &mut y)?;
        assert_eq!(y.to_vec()?, matvec::reference(&weights, &x));
    }
    Ok(())
}

/// rustc copies the vote into the arm where `is_early` is known to be false.
#[kernel(targets(sm_75))]
fn vote_between_tests(id: LocalId, limit: usize, mut out: Each<u32>) {
    let (id, is_odd) = (id.x(), *out % 2 == 1);
    let is_early = id < 5 && id < limit;
    // SAFETY: every lane comes here.
    let votes = unsafe { intrinsic!("llvm.nvvm.vote.ballot.sync"(u32::MAX, is_odd) -> u32) };
    if is_early {
        *out = votes;
    }
}

#[test]
fn an_intrinsic_between_two_tests_of_one_condition_stays_one() {
    let ptx = vote_between_tests::code_object(Target::Sm75).map(String::from_utf8_lossy);
    let Some(ptx) = ptx else { return support::skip("the target sm_75") };
    assert_eq!(ptx.matches("vote.sync").count(), 1, "{ptx}");
}
