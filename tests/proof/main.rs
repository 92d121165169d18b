//! Feeds the checker the planner's and the code generator's output. See `docs/checker.md`.

mod clang;
mod layouts;
mod planted;
mod probe;
mod prologue;
mod random;
#[path = "../support/mod.rs"]
mod support;

use kernarg_abi::{Entry, Input, Layout, Location, RegisterFile, Slot, Target};
use kernarg_checker::{File, Held, Id, Kernel, Register, Value};
use kernarg_compiler::Toolchain;
use rayon::prelude::*;
use std::ops::Range;
use std::path::{Path, PathBuf};

struct Tools {
    toolchain: Toolchain,
    objdump: PathBuf,
}

impl Tools {
    fn find() -> Option<Self> {
        let objdump = support::tool("llvm-objdump-22")?;
        let toolchain = Toolchain::load(Path::new("rustc"), Path::new(env!("CARGO_TARGET_TMPDIR")));
        Some(Self { toolchain: toolchain.unwrap(), objdump })
    }

    fn assemble(&self, source: &str, target: Target) -> Vec<Kernel> {
        let code_object = kernarg_compiler::assemble(&self.toolchain, source, target);
        let code_object = code_object.unwrap_or_else(|error| panic!("{target}: {error}"));
        kernarg_checker::read(&self.objdump, &code_object).unwrap()
    }
}

/// The seeds that `variable` asks for, as a count or as `first..end`.
fn seeds(variable: &str, usual: u64) -> Range<u64> {
    let Ok(text) = std::env::var(variable) else { return 0..usual };
    let number = |text: &str| {
        let parsed = text.trim().replace(['_', ','], "").parse();
        parsed.unwrap_or_else(|_| panic!("{variable} takes a count, or seeds such as 7..8"))
    };
    let (first, end) = text.split_once("..").unwrap_or(("0", &text));
    assert!(number(first) < number(end), "{variable} names no seed");
    number(first)..number(end)
}

/// Runs `failures` on batches of seeds, on all cores, and shows the first few that it finds.
fn for_batches(seeds: Range<u64>, size: u64, failures: impl Fn(Range<u64>) -> Vec<String> + Sync) {
    let starts: Vec<_> = seeds.clone().step_by(size as usize).collect();
    let batch = |&start: &u64| failures(start..seeds.end.min(start + size));
    let found: Vec<_> = starts.par_iter().flat_map(batch).collect();
    assert!(
        found.is_empty(),
        "{} failed:\n{}",
        found.len(),
        found[..found.len().min(20)].join("\n")
    );
}

/// What the host packs into a slot.
fn packed(slot: &Slot) -> Value {
    match slot.bit {
        Some(bit) => Value::bit(slot.offset.0, bit),
        None => Value::bytes(slot.offset.0, slot.size),
    }
}

/// The hardware's name for an input that arrives in a register.
fn id_of(input: Input) -> Option<Id> {
    Some(match input {
        Input::LocalId(axis) => Id::Local(axis),
        Input::WorkgroupId(axis) | Input::ClusterId(axis) => Id::Workgroup(axis),
        Input::DispatchId => Id::Dispatch,
        Input::DispatchPtr => Id::DispatchPointer,
        Input::QueuePtr => Id::QueuePointer,
        Input::LaneId | Input::WaveSize | Input::ScratchSize => return None,
    })
}

/// Everything that a plan says is in a register when the kernel starts.
fn register_claims(layout: &Layout<'_>, entry: &Entry, kernel: &Kernel) -> Vec<Held> {
    let slots = layout.slots.iter().map(|slot| (entry.locate(slot), packed(slot)));
    let inputs = Input::ALL
        .into_iter()
        .filter_map(|(input, _)| Some((entry.locate_input(input), kernel.id(id_of(input)?))));
    let held = |(location, value): (Location, Value)| {
        let Location::Registers { file, first, shift, bits } = location else { return None };
        let file = match file {
            RegisterFile::Scalar => File::Scalar,
            RegisterFile::Vector => File::Vector,
            RegisterFile::Trap => File::Trap,
        };
        let cut = value.clone().zero_extended(bits);
        assert_eq!(cut.clone().zero_extended(value.width()), value, "{location:?} is too narrow");
        Some(Held { first: Register(file, first as u32), shift, value: cut })
    };
    let segment = entry.kernarg_pointer().map(|first| Held {
        first: Register(File::Scalar, first.0 as u32),
        shift: 0,
        value: kernel.id(Id::SegmentPointer),
    });
    slots.chain(inputs).filter_map(held).chain(segment).collect()
}
