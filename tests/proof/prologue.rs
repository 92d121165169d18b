//! The prologue text of random signatures, assembled for every chip.

use crate::{Tools, for_batches, random, register_claims, seeds};
use bumpalo::Bump;
use kernarg_abi::{Entry, Input, Target, Text};
use kernarg_checker::Moment;

/// A kernel in assembly, in the parts that tests vary.
pub struct Source {
    pub name: String,
    pub code: String,
    /// `.amdhsa_` directives, without that prefix.
    pub directives: Vec<(&'static str, usize)>,
    pub segment_size: usize,
    /// The offset and size of each argument in the metadata.
    pub arguments: Vec<(usize, usize)>,
}

impl Source {
    /// The plan's prologue, under a descriptor that asks for what the plan says.
    pub fn of(name: String, entry: &Entry) -> Self {
        let mut buffer = vec![0; entry.prologue_capacity()];
        let mut prologue = Text::new(&mut buffer);
        entry.write_prologue(&mut prologue);
        let (chip, size) = (entry.target.chip(), entry.frame.end.0);
        let has = |input| usize::from(entry.frame.inputs.has(input));
        let mut directives = vec![
            ("user_sgpr_count", entry.user_sgprs()),
            ("user_sgpr_dispatch_ptr", has(Input::DispatchPtr)),
            ("user_sgpr_queue_ptr", has(Input::QueuePtr)),
            ("user_sgpr_kernarg_segment_ptr", entry.kernarg_pointer().is_some().into()),
            ("user_sgpr_dispatch_id", has(Input::DispatchId)),
            ("system_sgpr_workgroup_id_y", entry.has_workgroup_id(1).into()),
            ("system_sgpr_workgroup_id_z", entry.has_workgroup_id(2).into()),
            ("system_vgpr_workitem_id", has(Input::LocalId(1)).max(2 * has(Input::LocalId(2)))),
            ("next_free_sgpr", 96),
            ("next_free_vgpr", 8),
        ];
        directives
            .extend(chip.scratch_descriptor.then_some(("user_sgpr_private_segment_buffer", 1)));
        directives.extend(
            chip.preloads.then_some(("user_sgpr_kernarg_preload_length", entry.preloaded().0)),
        );
        directives
            .extend((chip.wave_size == 64 && chip.packed_item_ids).then_some(("accum_offset", 8)));
        let arguments = Vec::from_iter((size > 0).then_some((0, size)));
        Self {
            name,
            code: format!("{}s_endpgm\n", prologue.as_str()),
            directives,
            segment_size: size,
            arguments,
        }
    }
}

/// One assembly file with all of `kernels`.
pub fn file(kernels: &[Source]) -> String {
    let (mut text, mut metadata) = (String::new(), String::new());
    for Source { name, code, directives, segment_size, arguments } in kernels {
        let directives: String =
            directives.iter().map(|(key, value)| format!(".amdhsa_{key} {value}\n")).collect();
        text += &format!(
            ".text\n.globl {name}\n.p2align 8\n.type {name},@function\n{name}:\n{code}\n\
             .rodata\n.p2align 6\n.amdhsa_kernel {name}\n.amdhsa_kernarg_size {segment_size}\n\
             {directives}.end_amdhsa_kernel\n"
        );
        let argument = |(offset, size): &_| {
            format!("{{.offset: {offset}, .size: {size}, .value_kind: by_value}}")
        };
        metadata += &format!(
            "- {{.name: {name}, .symbol: {name}.kd, .kernarg_segment_size: {segment_size}, \
             .kernarg_segment_align: 8, .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, \
             .wavefront_size: 64, .sgpr_count: 96, .vgpr_count: 8, .max_flat_workgroup_size: 1024, \
             .args: [{}]}}\n",
            arguments.iter().map(argument).collect::<Vec<_>>().join(", ")
        );
    }
    format!(
        "{text}.amdgpu_metadata\n---\namdhsa.version: [1, 2]\namdhsa.kernels:\n{metadata}...\n.end_amdgpu_metadata\n"
    )
}

#[test]
fn every_prologue_leaves_each_value_where_the_plan_says() {
    let Some(tools) = Tools::find() else { return };
    for_batches(seeds("KERNARG_PROOF_SIGNATURES", 300), 150, |seeds| {
        let (arena, mut failures) = (Bump::new(), Vec::new());
        let layouts: Vec<_> = seeds.map(|seed| (seed, random::layout(&arena, seed))).collect();
        for &target in Target::AMD {
            let entries = layouts
                .iter()
                .map(|(seed, layout)| (seed, layout, Entry { target, frame: layout.frame }));
            let sources =
                entries.clone().map(|(seed, _, entry)| Source::of(format!("seed_{seed}"), &entry));
            let kernels = tools.assemble(&file(&sources.collect::<Vec<_>>()), target);
            assert_eq!(kernels.len(), layouts.len());
            for ((seed, layout, entry), kernel) in entries.zip(kernels) {
                let claims = register_claims(layout, &entry, &kernel);
                match kernel.prove_registers(Moment::End, &claims, 0..layout.frame.lazy_end.0) {
                    Ok(summary) => {
                        assert_eq!(summary.loads, entry.load_count(), "seed {seed} on {target}")
                    }
                    Err(faults) => failures.push(faults.to_string()),
                }
            }
        }
        failures
    });
}
