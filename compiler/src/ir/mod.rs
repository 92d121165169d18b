//! Turns a kernel's host IR into one function that any chip of a GPU family can run.

mod address;
mod conversions;
mod faults;
mod hooks;
mod in_place;
mod indirect;
mod link;
mod maths;
mod portable;
mod refuse;
mod reports;
mod retarget;
mod segment;
mod stand_in;

use crate::Result;
use crate::generate::Kernel;
use crate::llvm::{Machine, Module, Place, Value};
use maths::Maths;
use refuse::Origins;

pub(crate) use reports::reports;
pub(crate) use segment::read_from_registers;

/// The name of the kernel's entry, `void(ptr segment, ptr registers)`.
pub(crate) const BODY: &str = "kernarg.body";
/// Starts the name of each function that a GPU family defines for the body.
pub(crate) const PROVIDED: &str = "__kernarg_";

/// Everything short of vectorising, which is left until the chip is known.
const SIMPLIFY: &str = "thinlto-pre-link<O3>,globaldce";

pub(crate) fn body(module: &Module<'_>) -> Result<Value> {
    Ok(module.function(BODY).ok_or("the kernel's entry is missing from its IR")?)
}

/// Retargets, inlines and simplifies the kernel. Notes where it can fault.
pub(crate) fn prepare(
    module: &Module<'_>,
    machine: &Machine,
    kernel: &mut Kernel,
    constant_space: u32,
) -> Result<()> {
    let (maths, mut origins) = (Maths::of(module, kernel.family), Origins::default());
    admit(module, machine, maths)?;
    origins.trace(vec![(BODY, body(module)?)]);
    maths.relax(module);
    let body = body(module)?;
    for (name, value) in [
        ("noalias", 0),
        ("readonly", 0),
        ("align", 16),
        ("dereferenceable", kernel.frame.end.0.max(1) as u64),
    ] {
        body.add_attribute(Place::FirstParam, name, value);
    }
    let mut panics = Vec::new();
    // Only what outlasts simplifying is fetched, since that can take a run of rustc.
    loop {
        module.verify()?;
        module.run_passes("always-inline,function(sroa),globaldce", Some(machine))?;
        portable::calm_locals(module);
        faults::mark(module, &mut panics);
        module.run_passes(SIMPLIFY, Some(machine))?;
        let steps = |function| {
            portable::x86(function)
                .or_else(|| conversions::steps(function))
                .or_else(|| maths.steps(function))
        };
        let mut changed = stand_in::replace(module, steps)?;
        for (library, symbols) in link::wanted(module, &kernel.libraries, maths)? {
            let part =
                link::part(module, (&library, &kernel.libraries.bitcode(&library)?), &symbols)?;
            admit(&part, machine, maths)?;
            origins.trace(link::definitions(&part, &symbols)?);
            link::join(module, part, &symbols)?;
            changed = true;
        }
        if !changed && !indirect::make_direct(module) {
            break;
        }
    }
    if in_place::redirect(module, body) {
        module.run_passes(SIMPLIFY, Some(machine))?;
    }
    origins.check(module)?;
    retarget::constants(module, constant_space);
    faults::report(module, body, &panics, &mut kernel.faults);
    Ok(())
}

/// Makes host IR fit for the GPU, whether it is the kernel's own or another crate's.
fn admit(module: &Module<'_>, machine: &Machine, maths: Maths) -> Result<()> {
    module.run_passes("function(lower-invoke,unreachableblockelim)", None)?;
    maths.hooks(module)?;
    maths::call_for_remainders(module);
    conversions::outline(module);
    hooks::declare(module);
    portable::functions(module)?;
    retarget::functions(module, machine)
}

/// A function's path in Rust, without its hash.
fn rust_name(function: Value) -> String {
    format!("{:#}", rustc_demangle::demangle(&function.name()))
}
