//! What the tools on the way to a device would silently get wrong.

use crate::{opencl, spirv};
use kernarg::Error;
use kernarg::abi::Arena;
use kernarg::prelude::*;

#[kernel]
fn look_up(at: usize, table: &[u32], mut out: Each<u32>) {
    *out = table[at];
}

/// `llc` drops `llvm.trap`, and with it the check that leads there.
#[test]
fn a_bounds_check_survives() {
    let Some(device) = opencl() else { return };
    let (table, mut out) = (device.upload(&[1, 2, 3]).unwrap(), device.upload(&[0]).unwrap());
    let outcome = look_up::launch(&device, Grid::cover(1), 2, &table.slice(..2).unwrap(), &mut out);
    let outcome = outcome.and_then(|()| out.to_vec());
    assert!(
        matches!(&outcome, Err(Error::Fault { cause, .. }) if cause == "index out of bounds"),
        "{outcome:?}"
    );
    assert_eq!(out.to_vec().unwrap(), [0], "it read past the slice");
}

#[kernel(workgroup = 64)]
fn reverse(
    mut group: Group,
    id: WorkgroupId,
    mut tile: Shared<[u32; 64]>,
    mut out: PerGroup<[u32]>,
) {
    group.phase(&mut tile, |at, value| *value = (64 * id.x() + at.x()) as u32);
    group.phase(&mut out, |at, value| *value = tile[63 - at.x()]);
}

/// PoCL shares a variable between workgroups that run at once, unless it is named after the kernel.
#[test]
fn each_workgroup_has_its_own_memory() {
    const GROUPS: usize = 65_536;
    let Some(device) = opencl() else { return };
    let mut out = device.zeros(64 * GROUPS).unwrap();
    for _ in 0..4 {
        reverse::launch(&device, Grid::workgroups(GROUPS), out.chunks_mut(64).unwrap()).unwrap();
        let wrong =
            out.to_vec().unwrap().into_iter().zip(0..).filter(|&(value, at)| value != at ^ 63);
        assert_eq!(wrong.count(), 0);
    }
}

/// Items take different ways to a barrier, and after it branch again on the same condition. That is
/// where LLVM threads jumps, by copying the barrier into each way, unless it is `convergent`.
#[test]
fn a_barrier_is_not_copied_into_divergent_branches() {
    let arena = Arena::new();
    let layout = arena.plan(arena.signature("k", [("x", arena.number::<u64>())]));
    let ir = "declare i32 @__kernarg_local_id_x()
        define internal void @_ZN14kernarg_device7barrier12ordered_hookE() noinline {\nret void\n}
        define internal void @wait() {\ncall void @_ZN14kernarg_device7barrier12ordered_hookE()\nret void\n}
        define void @kernarg.body(ptr %segment, ptr %unused) {
          %x = load ptr, ptr %segment
          %id = call i32 @__kernarg_local_id_x()
          %first = icmp eq i32 %id, 0
          br i1 %first, label %write, label %meet
        write:
          store volatile i32 1, ptr %x
          br label %meet
        meet:
          call void @wait()
          br i1 %first, label %end, label %read
        read:
          %seen = load volatile i32, ptr %x
          br label %end
        end:
          ret void
        }";
    let Some(disassembler) = crate::support::tool("spirv-dis") else { return };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, spirv(ir, &layout, Target::XeHpg).unwrap()).unwrap();
    let text = crate::run(std::process::Command::new(disassembler).arg(file.path()));
    assert_eq!(text.matches("OpControlBarrier").count(), 1, "{text}");
}

/// ocloc would exit with 0, and leave the symbol undefined.
#[test]
fn an_undefined_symbol_is_a_compile_error() {
    let arena = Arena::new();
    let layout = arena.plan(arena.signature("k", [("x", arena.number::<u64>())]));
    let ir = "define void @kernarg.body(ptr %segment, ptr %unused) {
        %x = load ptr, ptr %segment\n%value = call i32 @__kernarg_missing()\nstore i32 %value, ptr %x\nret void\n}
        declare i32 @__kernarg_missing()";
    let error = spirv(ir, &layout, Target::Spirv).unwrap_err();
    assert!(error.contains("it needs `__kernarg_missing`"), "{error}");
}
