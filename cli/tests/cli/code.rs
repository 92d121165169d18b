//! The instruction decoder, against LLVM's disassembler and assembler.

use crate::lab::{Lab, PRELOAD, Run, output};
use crate::support::tool;
use std::fs;
use std::path::Path;

/// Checks a file of one kernel, and returns the number of its loads.
pub fn assert_agreement(objdump: &Path, file: &Path) -> usize {
    let listing = output(objdump, "--disassemble --disassemble-zeroes", &[file]);
    let lines = listing.lines().filter_map(|line| {
        let (text, comment) = line.split_once("// ")?;
        Some((usize::from_str_radix(comment.split_once(':')?.0, 16).unwrap(), text.trim()))
    });
    let lines: Vec<_> = lines.collect();
    let bytes = fs::read(file).unwrap();
    let object = &kernarg_binary::read(&bytes).unwrap()[0];
    let kernel = &object.kernels[0];
    let (code, place) =
        (object.code(kernel).unwrap(), format!("{} for {}", kernel.name, object.target));

    let instructions: Vec<_> = code.instructions(0).collect();
    for (instruction, &(address, expected)) in instructions.iter().zip(&lines) {
        assert_eq!(instruction.at, address - lines[0].0, "before `{expected}` in {place}");
        let text = instruction.to_string();
        // LLVM has its own ways to write labels, counters, a zero offset and cache hints.
        if text.starts_with("s_load") {
            assert!(expected.replace("null", "0x0").starts_with(&text), "{text} in {place}");
        } else if !text.starts_with(".long") {
            assert_eq!(text.split(' ').next(), expected.split(' ').next(), "{place}");
        }
    }
    assert_eq!(instructions.len(), lines.len(), "{place}");

    // Until its register is first named as a destination, the pointer is plainly intact.
    let pointer = kernel.descriptor.unwrap().kernarg_pointer().unwrap();
    let pair = format!("s[{pointer}:{}]", pointer + 1);
    let names = [format!("s[{pointer}:"), format!("s{pointer},"), "s[0:".to_owned()];
    let intact = lines.iter().take_while(|(_, text)| {
        !names
            .iter()
            .any(|name| text.split(' ').nth(1).is_some_and(|first| first.starts_with(name)))
    });
    let loads = code.loads();
    for (address, text) in intact {
        let is_load = text.starts_with("s_load") && text.contains(&format!(", {pair}, "));
        let found = loads.iter().any(|load| load.at == address - lines[0].0);
        assert!(found || !is_load, "`{text}` was missed in {place}");
    }
    loads.len()
}

#[test]
fn every_generation_decodes_as_llvm_does() {
    let (Some(lab), Some(objdump)) = (Lab::new(), tool("llvm-objdump-22")) else { return };
    for chip in "gfx906 gfx90a gfx950 gfx1030 gfx1100 gfx1151 gfx1201 gfx1250".split(' ') {
        lab.opencl("busy.co", "busy.cl", &format!("-mcpu={chip} {PRELOAD}"), &[]);
        assert!(assert_agreement(&objdump, &lab.path("busy.co")) > 2, "{chip}");
    }
}

/// The offsets of the loads found in a kernel of this assembly, whose pointer is in `s[0:1]`.
fn loads_in(lab: &Lab, chip: &str, body: &str) -> Vec<usize> {
    let accumulators = if chip == "gfx942" { ".amdhsa_accum_offset 4" } else { "" };
    let source = format!(
        ".text\n.globl k\n.p2align 8\nk:\n{body}\ns_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k
        .amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_next_free_vgpr 8\n{accumulators}
        .amdhsa_next_free_sgpr 16\n.end_amdhsa_kernel\n.amdgpu_metadata
        {{ amdhsa.version: [1, 2], amdhsa.kernels: [{{ .name: k, .symbol: k.kd, .sgpr_count: 16,
        .vgpr_count: 8, .kernarg_segment_size: 64, .kernarg_segment_align: 8, .wavefront_size: 64,
        .group_segment_fixed_size: 0, .private_segment_fixed_size: 0,
        .max_flat_workgroup_size: 64 }}] }}\n.end_amdgpu_metadata\n"
    );
    lab.write("k.s", source);
    let options = format!("-target amdgcn-amd-amdhsa -mcpu={chip} k.s -o k.co");
    Run::of(&mut lab.command("clang-22", &options)).text();
    let bytes = lab.read("k.co");
    let object = &kernarg_binary::read(&bytes).unwrap()[0];
    object.code(&object.kernels[0]).unwrap().loads().iter().map(|load| load.offset).collect()
}

#[test]
fn the_pointer_is_followed_until_it_is_overwritten() {
    let Some(lab) = Lab::new() else { return };
    let overwrites = [
        "s_load_dwordx2 s[2:3], s[8:9], 0",
        "s_buffer_load_dwordx4 s[0:3], s[8:11], 0",
        "s_add_u32 s2, s2, s9",
        "s_movk_i32 s3, 7",
        "s_mov_b64 s[2:3], s[8:9]",
        "s_getpc_b64 s[2:3]",
        "v_readfirstlane_b32 s2, v0",
        "v_readlane_b32 s3, v0, 1",
        "v_cmp_eq_u32_e64 MASK, v0, v1",
        "v_add_co_u32_e64 v0, MASK, v0, v1",
    ];
    for (chip, mask) in [("gfx942", "s[2:3]"), ("gfx1100", "s2"), ("gfx1201", "s2")] {
        // Each round copies the pointer, uses the copy, and uses what has replaced it.
        let round = |(index, overwrite): (usize, &&str)| {
            let (offset, overwrite) = (4 * index, overwrite.replace("MASK", mask));
            format!(
                "s_mov_b64 s[2:3], s[12:13]\ns_load_dword s4, s[2:3], {offset}\n{overwrite}
                s_load_dword s4, s[2:3], 0x100\n"
            )
        };
        let rounds: String = overwrites.iter().enumerate().map(round).collect();
        let body = format!("s_and_b32 s1, s1, 0xffff\ns_mov_b64 s[12:13], s[0:1]\n{rounds}");
        assert_eq!(loads_in(&lab, chip, &body), Vec::from_iter((0..40).step_by(4)), "{chip}");
    }
    let sum = "s_add_u32 s2, s0, 32\ns_addc_u32 s3, s1, 0\ns_load_dword s4, s[2:3], 4";
    assert_eq!(loads_in(&lab, "gfx942", sum), [36]);
    let sum = "s_add_nc_u64 s[0:1], s[0:1], 100\ns_load_b32 s4, s[0:1], 4";
    assert_eq!(loads_in(&lab, "gfx1201", sum), [104]);
    let branches = "s_cbranch_scc0 kept\ns_mov_b32 s0, 0\ns_load_dword s4, s[0:1], 4\ns_endpgm
        s_load_dword s4, s[0:1], 8\nkept: s_load_dword s4, s[0:1], 12\ns_branch kept";
    assert_eq!(loads_in(&lab, "gfx942", branches), [12]);
}
