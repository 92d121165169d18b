//! The checker catches a planted fault of each kind, and passes the same kernel without it.

use crate::Tools;
use crate::prologue::{Source, file};
use kernarg_abi::Target;
use kernarg_checker::{
    Faults, File, Held, Id, Kernel, Moment, Register, Rule, Stored, Summary, Value,
};
use std::collections::BTreeSet;

/// Preloads an output pointer and two dwords, loads four more, and stores some of them. One load
/// is in a loop, and one store in a branch.
const PROBE: &str = "
    s_load_dwordx2 s[2:3], s[0:1], 0x0
    s_load_dwordx2 s[4:5], s[0:1], 0x8
    s_waitcnt lgkmcnt(0) ; header
    s_branch 1f
    .p2align 8
1:  s_load_dwordx4 s[8:11], s[0:1], 0x10
    s_cmp_eq_u32 s4, 0
    s_cbranch_scc1 2f
    s_nop 1
2:  s_waitcnt lgkmcnt(0) ; body
    v_mov_b32 v1, 0
3:  v_mov_b32 v2, s9
    s_load_dword s9, s[0:1], 0x14
    s_waitcnt lgkmcnt(0) ; loop
    s_add_u32 s4, s4, -1
    s_cbranch_scc1 3b
    global_store_dword v1, v2, s[2:3]
    s_bfe_u32 s12, s5, 0x10003
    v_mov_b32 v3, s12
    global_store_byte v1, v3, s[2:3] offset:8
    s_add_u32 s14, s0, 24
    s_addc_u32 s15, s1, 0
    global_load_ushort v4, v1, s[14:15] offset:6
    global_load_dword v5, v1, s[2:3]
    s_waitcnt vmcnt(1)
    global_store_short v1, v4, s[2:3] offset:16
    s_endpgm
";

fn probe() -> Source {
    let directives = vec![
        ("user_sgpr_count", 6),
        ("user_sgpr_kernarg_segment_ptr", 1),
        ("user_sgpr_kernarg_preload_length", 4),
        ("next_free_sgpr", 16),
        ("next_free_vgpr", 8),
        ("accum_offset", 8),
    ];
    Source {
        name: "probe".into(),
        code: PROBE.into(),
        directives,
        segment_size: 32,
        arguments: vec![(0, 8), (8, 24)],
    }
}

fn edited(old: &str, new: &str) -> Source {
    assert_eq!(PROBE.matches(old).count(), 1, "{old}");
    Source { code: PROBE.replace(old, new), ..probe() }
}

/// A kernel that needs no header, with these directives in place of the probe's.
fn plain(code: &str, changed: &[(&'static str, usize)]) -> Source {
    let mut directives =
        vec![("user_sgpr_kernarg_segment_ptr", 1), ("next_free_sgpr", 16), ("next_free_vgpr", 8)];
    directives.retain(|(key, _)| changed.iter().all(|(other, _)| other != key));
    directives.extend(changed);
    Source { code: format!("{code}\ns_endpgm"), directives, ..probe() }
}

fn prove(kernel: &Kernel) -> Result<Summary, Faults> {
    let values = [Value::bytes(20, 4), Value::bit(12, 3).zero_extended(8), Value::bytes(30, 2)];
    let claims: Vec<_> =
        (0..).step_by(8).zip(values).map(|(offset, value)| Stored { offset, value }).collect();
    kernel.prove_stores(0, &claims)
}

fn rules(result: Result<Summary, Faults>) -> BTreeSet<Rule> {
    result.err().into_iter().flat_map(|faults| faults.list).map(|fault| fault.rule).collect()
}

/// Asserts that `judge` finds each source to break exactly its rules.
fn expect<const N: usize>(
    target: Target,
    judge: fn(&Kernel) -> Result<Summary, Faults>,
    cases: [(Source, &[Rule]); N],
) {
    let Some(tools) = Tools::find() else { return };
    let named =
        |(index, (source, rules))| (Source { name: format!("case_{index}"), ..source }, rules);
    let (sources, expected): (Vec<_>, Vec<&[Rule]>) =
        cases.into_iter().enumerate().map(named).unzip();
    let kernels = tools.assemble(&file(&sources), target);
    assert_eq!(kernels.len(), N);
    for (kernel, expected) in kernels.iter().zip(expected) {
        let result = judge(kernel);
        assert_eq!(
            rules(result.clone()),
            expected.iter().copied().collect(),
            "{}: {result:?}",
            kernel.name()
        );
    }
}

#[test]
fn the_probe_without_a_fault_is_proved() {
    let Some(tools) = Tools::find() else { return };
    let kernel = &tools.assemble(&file(&[probe()]), Target::Gfx942)[0];
    assert_eq!(prove(kernel).unwrap(), Summary { preloaded_dwords: 4, loads: 3, indexed_loads: 0 });
}

#[test]
fn a_missing_wait_is_caught_on_any_path() {
    use Rule::{Header, ReadBeforeWait, WrittenBeforeWait};
    expect(
        Target::Gfx942,
        Kernel::check,
        [
            (edited("s_waitcnt lgkmcnt(0) ; body", ""), &[ReadBeforeWait, WrittenBeforeWait]),
            (edited("lgkmcnt(0) ; body", "lgkmcnt(1)"), &[ReadBeforeWait, WrittenBeforeWait]),
            (edited("lgkmcnt(0) ; body", "vmcnt(0)"), &[ReadBeforeWait, WrittenBeforeWait]),
            (
                edited("2:  s_waitcnt lgkmcnt(0)", "s_waitcnt lgkmcnt(0)\n2:"),
                &[ReadBeforeWait, WrittenBeforeWait],
            ),
            (edited("s_waitcnt lgkmcnt(0) ; loop", ""), &[ReadBeforeWait, WrittenBeforeWait]),
            (edited("s_waitcnt lgkmcnt(0) ; header", ""), &[ReadBeforeWait, Header]),
            (edited("s_nop 1", "v_add_f32 v6, -|s11|, v6"), &[ReadBeforeWait]),
            (edited("s_nop 1", "s_mov_b32 s11, 0"), &[WrittenBeforeWait]),
            (edited("s_nop 1", "v_add_co_u32 v6, s[10:11], v6, v6"), &[WrittenBeforeWait]),
            (edited("vmcnt(1)", "vmcnt(2)"), &[ReadBeforeWait]),
        ],
    );
    let load = |wait| {
        plain(
            &format!(
                "s_load_b96 s[4:6], s[0:1], 0x4\n{wait}\nv_dual_mov_b32 v1, 0 :: v_dual_mov_b32 v2, s6"
            ),
            &[],
        )
    };
    expect(
        Target::Gfx1201,
        Kernel::check,
        [(load("s_wait_kmcnt 0x0"), &[]), (load("s_wait_dscnt 0x0"), &[ReadBeforeWait])],
    );
}

#[test]
fn a_load_over_a_base_is_caught() {
    let own = || plain("s_load_dwordx4 s[0:3], s[0:1], 0x10", &[]);
    let run = |between| {
        plain(
            &format!("s_load_dword s8, s[4:5], 0x0\n{between}\ns_load_dword s4, s[0:1], 0x10"),
            &[],
        )
    };
    let caught = &[Rule::BaseOverwritten];
    expect(
        Target::Gfx908,
        Kernel::check,
        [(own(), caught), (run(""), caught), (run("s_nop 0"), &[])],
    );
    let Some(tools) = Tools::find() else { return };
    let first = "s_load_b32 s4, s[4:5], 0x0\ns_load_b32 s8, s[0:1], 0x10";
    expect(Target::Gfx1250, Kernel::check, [(plain(first, &[]), caught)]);
    expect(Target::Gfx1201, Kernel::check, [(plain(first, &[]), &[])]);
    let exempt = |from| {
        tools.assemble(&file(&[own()]), Target::Gfx908).remove(0).compiler_loads_from(from).check()
    };
    assert!(exempt(16).is_ok() && exempt(20).is_err());
}

#[test]
fn a_read_outside_the_segment_or_the_metadata_is_caught() {
    use Rule::{NotInMetadata, OutsideSegment};
    let spilled = "v_writelane_b32 v7, s0, 3\nv_writelane_b32 v7, s1, 4\nv_readlane_b32 s12, v7, 3\n\
                   v_readlane_b32 s13, v7, 4\ns_load_dword s14, s[12:13], 0x20\ns_waitcnt lgkmcnt(0)";
    expect(
        Target::Gfx942,
        Kernel::check,
        [
            (edited("0x10\n", "0x14\n"), &[OutsideSegment]),
            (edited("0x14", "0x15"), &[OutsideSegment]),
            (edited("offset:6", "offset:7"), &[OutsideSegment]),
            (edited("s0, 24", "s0, 28"), &[OutsideSegment]),
            (edited("s_nop 1", spilled), &[OutsideSegment]),
            (Source { arguments: vec![(0, 8), (8, 28)], ..probe() }, &[OutsideSegment]),
            (Source { arguments: vec![(0, 8), (8, 23)], ..probe() }, &[NotInMetadata]),
            (Source { arguments: vec![(0, 13), (14, 18)], ..probe() }, &[NotInMetadata]),
        ],
    );
    let preload = |dwords| plain("", &[("user_sgpr_kernarg_preload_length", dwords)]);
    let gap = Source { arguments: vec![(4, 28)], ..preload(1) };
    expect(Target::Gfx1250, Kernel::check, [(preload(8), &[]), (gap, &[NotInMetadata])]);
}

#[test]
fn too_few_registers_are_caught() {
    let caught = &[Rule::RegisterCount];
    let unread = |sgprs| {
        plain("", &[("user_sgpr_count", 16), ("next_free_sgpr", sgprs), ("accum_offset", 4)])
    };
    expect(
        Target::Gfx942,
        Kernel::check,
        [
            (edited("s_nop 1", "s_mov_b32 s18, 0"), caught),
            (edited("s_nop 1", "v_mov_b32 v8, 0"), caught),
            (edited("s_nop 1", "v_accvgpr_write_b32 a0, 0"), caught),
            (unread(2), caught),
            (unread(17), &[]),
        ],
    );
}

#[test]
fn a_wrong_count_of_user_registers_is_caught() {
    let (count, caught) =
        (|count| plain("", &[("user_sgpr_count", count)]), &[Rule::UserRegisters]);
    expect(
        Target::Gfx1100,
        Kernel::check,
        [(count(15), &[]), (count(14), caught), (count(18), caught)],
    );

    // The assembler refuses a count below what is enabled, so that is patched in afterwards.
    let Some(tools) = Tools::find() else { return };
    let mut bytes =
        kernarg_compiler::assemble(&tools.toolchain, &file(&[count(2)]), Target::Gfx1250).unwrap();
    kernarg_binary::Descriptor::find(&bytes, "probe").unwrap().set_user_sgprs(0, &mut bytes);
    let kernel = &kernarg_checker::read(&tools.objdump, &bytes).unwrap()[0];
    assert_eq!(rules(kernel.check()), [Rule::UserRegisters].into());
}

#[test]
fn a_header_that_differs_from_the_preload_is_caught() {
    expect(
        Target::Gfx942,
        Kernel::check,
        [
            (edited("s_load_dwordx2 s[4:5]", "s_load_dword s4"), &[Rule::Header]),
            (edited("0x8", "0xc"), &[Rule::Header]),
            (edited("s_branch 1f", "s_mov_b32 s6, 0\ns_branch 1f"), &[Rule::Header]),
            (edited("s_branch 1f", "s_endpgm"), &[Rule::Header]),
        ],
    );
}

#[test]
fn a_wrong_stored_value_is_caught() {
    let caught = &[Rule::WrongValue];
    let masked = "s_and_saveexec_b64 s[6:7], vcc\nv_mov_b32 v3, s12\ns_or_b64 exec, exec, s[6:7]";
    expect(
        Target::Gfx942,
        prove,
        [
            (edited("v2, s9", "v2, s10"), caught),
            (edited("0x14", "0x18"), caught),
            (edited("0x10003", "0x10004"), caught),
            (edited("0x10003", "0x20003"), caught),
            (edited("offset:8", "offset:9"), caught),
            (edited("global_store_short", "global_store_byte"), caught),
            (edited("s_nop 1", "s_mul_i32 s5, s5, s5"), caught),
            (edited("s15, s1, 0", "s15, s1, 1"), caught),
            (edited("v_mov_b32 v3, s12", masked), caught),
            (edited("s_endpgm", "global_store_byte v1, v1, s[2:3] offset:2\ns_endpgm"), caught),
        ],
    );
}

#[test]
fn a_wrong_claim_about_registers_is_caught() {
    let Some(tools) = Tools::find() else { return };
    let kernel = &tools.assemble(&file(&[probe()]), Target::Gfx942)[0];
    let holds = |number, value, arrived| {
        let claim = Held { first: Register(File::Scalar, number), shift: 0, value };
        kernel.prove_registers(Moment::Start, &[claim], 0..arrived).is_ok()
    };
    let id = |axis| kernel.id(Id::Workgroup(axis)).zero_extended(32);
    assert!(holds(4, Value::bytes(8, 8), 16) && holds(6, id(0), 16));
    assert!(!holds(3, Value::bytes(8, 8), 16) && !holds(7, id(1), 16) && !holds(6, id(0), 20));
}

#[test]
fn what_cannot_be_followed_is_not_passed() {
    let caught = &[Rule::NotFollowed];
    expect(
        Target::Gfx942,
        Kernel::check,
        [
            (edited("s_nop 1", "s_setpc_b64 s[2:3]"), caught),
            (edited("s_nop 1", ".long 0xffffffff"), caught),
            (edited("s_endpgm", "s_branch 0x4000"), caught),
        ],
    );
    let Some(tools) = Tools::find() else { return };
    let indexed = file(&[edited("s0, 24", "s0, s5")]);
    assert_eq!(tools.assemble(&indexed, Target::Gfx942)[0].check().unwrap().indexed_loads, 1);
    assert!(kernarg_checker::read(&tools.objdump, b"no code object").is_err());
}
