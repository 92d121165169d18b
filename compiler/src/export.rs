//! Finds the kernels in a crate's IR, and gives each a module of its own.

use crate::assembly::Description;
use crate::llvm::{Context, Linkage, Module, Value};
use crate::reuse::names_in;
use crate::{Result, ir};
use kernarg_abi::Frame;
use std::collections::BTreeSet;

/// Where `#[kernel]` puts its `kernarg_device::gpu::Export` records.
const SECTION: &str = "kernarg_exports";

/// One kernel, as the child described it.
pub(crate) struct Export {
    pub key: String,
    pub site: String,
    pub name: String,
    pub fingerprint: u64,
    pub frame: Frame,
    pub description: Description,
    /// What it reaches, with its entry named [`ir::BODY`].
    pub bitcode: Vec<u8>,
    pub lines: ir::Lines,
}

/// Also returns the names in the paths of the functions of `this_crate` that kernels reach.
/// Returns nothing if the IR is for a host whose layouts no GPU has.
pub(crate) fn split(
    bitcode: &[u8],
    this_crate: &str,
) -> Result<Option<(Vec<Export>, BTreeSet<String>)>> {
    let context = Context::new();
    let module = context.parse_bitcode(bitcode)?;
    if !module.is_little_endian_64() {
        return Ok(None);
    }
    let records = module.globals().filter(|global| global.section() == SECTION);
    let found: Option<Vec<_>> = records.map(read).collect();
    let mut found = found.ok_or("a kernel's record is not in the form that this version writes")?;
    module.keep_only_code();
    keep(&module, &found)?;
    let reached = reached(&module, this_crate);
    isolate(module, &mut found)?;
    Ok(Some((found.into_iter().map(|(_, export)| export).collect(), reached)))
}

/// Nothing, if rustc has inlined functions, and so hidden them. It would start with `Kernel::run`.
fn reached(module: &Module<'_>, this_crate: &str) -> BTreeSet<String> {
    let (mut names, mut is_whole) = (BTreeSet::new(), false);
    for path in module.functions().map(ir::rust_name) {
        let kernel =
            path.strip_suffix(">::run").filter(|it| it.contains("kernarg_device::kernel::Kernel"));
        is_whole |= kernel.is_some();
        if names_in(&path).any(|name| name == this_crate) {
            names.extend(names_in(kernel.unwrap_or(&path)).map(String::from));
        }
    }
    if is_whole { names } else { BTreeSet::new() }
}

/// The entry's name, and the rest of a record.
fn read(record: Value) -> Option<(String, Export)> {
    let fields = record.initializer()?;
    let pointee = |index| fields.try_operand(index)?.initializer()?.bytes();
    let label = String::from_utf8(pointee(1)?).ok()?;
    let [key, site, name] =
        label.splitn(3, '\n').map(String::from).collect::<Vec<_>>().try_into().ok()?;
    let numbers = fields.try_operand(4)?.bytes()?;
    let (fingerprint, words) = numbers.as_chunks().0.split_first()?;
    let words: Vec<_> = words.iter().map(|word| u64::from_le_bytes(*word) as usize).collect();
    let frame = Frame::from_words(words.try_into().ok()?);
    let export = Export {
        key,
        site,
        name,
        fingerprint: u64::from_le_bytes(*fingerprint),
        frame,
        description: Description::new(pointee(2)?, &pointee(3)?),
        bitcode: Vec::new(),
        lines: ir::Lines::default(),
    };
    Some((fields.try_operand(0)?.name(), export))
}

fn entry(module: &Module<'_>, name: &str) -> Result<Value> {
    let defined = module.function(name).filter(|entry| !entry.is_declaration());
    Ok(defined.ok_or("a kernel's entry is missing from the IR")?)
}

/// Drops what these kernels do not reach.
fn keep(module: &Module<'_>, kernels: &[(String, Export)]) -> Result<()> {
    for value in module.functions().chain(module.globals()).filter(|value| !value.is_declaration())
    {
        value.set_linkage(Linkage::Internal);
        value.set_comdat(None);
    }
    for (name, _) in kernels {
        entry(module, name)?.set_linkage(Linkage::External);
    }
    module.run_passes("globaldce", None)
}

/// Halves the module until each part has one kernel. Copying all of it for each would be quadratic.
fn isolate(module: Module<'_>, kernels: &mut [(String, Export)]) -> Result<()> {
    keep(&module, kernels)?;
    match kernels {
        [] => Ok(()),
        [(name, export)] => {
            entry(&module, name)?.set_name(ir::BODY);
            export.lines = ir::Lines::take(&module);
            module.forget_origin();
            export.bitcode = module.bitcode();
            Ok(())
        }
        _ => {
            let (left, right) = kernels.split_at_mut(kernels.len() / 2);
            isolate(module.clone(), left)?;
            isolate(module, right)
        }
    }
}
