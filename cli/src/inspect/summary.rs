//! The lines above a kernel's table.

use super::report::Report;
use crate::input::signature;
use crate::output::counted;
use kernarg_binary::code::Sgprs;
use kernarg_binary::{Kernel, Preload, Registers};
use std::fmt::{self, Write};

pub fn write(report: &Report, out: &mut String) -> fmt::Result {
    let kernel = report.kernel;
    let lines = [
        ("signature", kernel.parameters.as_deref().map(signature)),
        ("arguments", Some(arguments(kernel))),
        ("preload", kernel.descriptor.map(|_| kernel.preload.map_or("none".to_owned(), preload))),
        ("loads", report.loads.as_ref().map(|_| loads(report))),
        ("workgroup", Some(workgroup(kernel))),
        ("memory", memory(kernel)),
        ("registers", kernel.registers.map(registers)),
    ];
    for (title, text) in lines {
        if let Some(text) = text {
            writeln!(out, "  {title:<10} {text}")?;
        }
    }
    Ok(())
}

/// The bytes, the preload and the loads in a few words.
pub fn cost(report: &Report) -> String {
    let size = counted(report.kernel.kernarg_size, "byte");
    let preloaded = report.kernel.preload.map_or(0, |preload| preload.size);
    match report.loads {
        Some(_) => {
            format!("{size}, {preloaded} preloaded, {}", counted(load_count(report), "load"))
        }
        None => size,
    }
}

fn load_count(report: &Report) -> usize {
    report.loads().iter().filter(|load| !load.fallback).count()
}

/// The clauses whose count is not zero, each after a comma.
fn extras<const N: usize>(counts: [(usize, &str); N]) -> String {
    let nonzero = counts.iter().filter(|(count, _)| *count > 0);
    nonzero.map(|(count, what)| format!(", {count} {what}")).collect()
}

fn arguments(kernel: &Kernel) -> String {
    let (mut passed, mut hidden, mut end) = (0, 0, 0);
    for argument in &*kernel.arguments {
        // Arguments that share a byte count it once.
        let new = argument.end().saturating_sub(end.max(argument.offset));
        *(if argument.is_hidden() { &mut hidden } else { &mut passed }) += new;
        end = end.max(argument.end());
    }
    let padding = kernel.kernarg_size.saturating_sub(passed + hidden);
    let rest = extras([(hidden, "hidden"), (padding, "padding")]);
    let parts = if rest.is_empty() { rest } else { format!(": {passed} passed{rest}") };
    format!("{}{parts}", counted(kernel.kernarg_size, "byte"))
}

fn preload(Preload { offset, size, register }: Preload) -> String {
    format!("bytes {offset}..{} in {}", offset + size, Sgprs { first: register, count: size / 4 })
}

fn loads(report: &Report) -> String {
    let count = load_count(report);
    let fallback = (report.loads().len() - count, "more on firmware without preload");
    format!("{count}{}", extras([fallback]))
}

fn workgroup(kernel: &Kernel) -> String {
    let size = match (kernel.required_workgroup, kernel.max_workgroup) {
        (Some([x, y, z]), _) => format!("{x} x {y} x {z}"),
        (None, Some(most)) => format!("up to {most}"),
        (None, None) => "any size".to_owned(),
    };
    size + &kernel.wave_size.map(|wave| format!(", in waves of {wave}")).unwrap_or_default()
}

fn memory(kernel: &Kernel) -> Option<String> {
    let (shared, scratch) = (kernel.workgroup_memory?, kernel.scratch?);
    let stack = if kernel.dynamic_stack { " and a dynamic stack" } else { "" };
    Some(format!("{shared} bytes for each workgroup, {scratch} of scratch for each item{stack}"))
}

fn registers(used: Registers) -> String {
    let rest = extras([
        (used.accumulator as usize, "accumulator"),
        (used.scalar_spills as usize, "scalar spilled"),
        (used.vector_spills as usize, "vector spilled"),
    ]);
    format!("{} scalar, {} vector{rest}", used.scalar, used.vector)
}
