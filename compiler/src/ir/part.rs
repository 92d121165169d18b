//! Cuts what a kernel needs out of a library's IR.

use super::{maths, refuse, rust_name};
use crate::Result;
use crate::library::Library;
use crate::llvm::{Linkage, Module, Value};
use std::collections::HashMap;

const LOST: &str = "a symbol was lost while linking";

/// Host IR that defines `symbols`, as the kernel names them, and holds only what they reach.
pub(super) fn cut<'c>(
    kernel: &Module<'c>,
    (library, bitcode): (&Library, &[u8]),
    symbols: &[String],
) -> Result<Module<'c>> {
    let source = kernel.context.open_bitcode(bitcode)?;
    source.keep_only_code();
    let mut defined = HashMap::<_, Vec<_>>::new();
    let all = source.functions().chain(source.globals()).chain(source.aliases());
    for value in all.filter(|value| !value.is_declaration()) {
        // The linker takes such a definition only if something needs it.
        value.set_linkage(Linkage::LinkOnce);
        let name = if *library == Library::Core { value.name() } else { rust_name(value) };
        defined.entry(name).or_default().push(value);
    }
    let mut found = Vec::new();
    for symbol in symbols {
        let declared = kernel.symbol(symbol).ok_or(LOST)?;
        let definition = find(library, declared, &defined)?;
        definition.set_linkage(Linkage::External);
        found.push(definition.name());
    }
    let part = kernel.context.parse_text("")?;
    part.link(source)?;
    let found: Option<Vec<_>> = found.iter().map(|name| part.symbol(name)).collect();
    let found = found.ok_or(LOST)?;
    for value in part.functions().chain(part.globals()).filter(|it| !it.is_declaration()) {
        value.set_linkage(Linkage::Internal);
        value.set_comdat(None);
    }
    for (symbol, definition) in symbols.iter().zip(found) {
        export(&part, definition, &exported_name(symbol));
    }
    for alias in part.aliases() {
        alias.replace_uses(alias.aliased());
        alias.set_linkage(Linkage::Internal);
    }
    leave_out_failures(&part);
    if *library == Library::Maths {
        // Its assertions are about itself, and hold for every argument.
        let panics = part.functions().filter(|function| function.has_attribute("noreturn"));
        panics.flat_map(Value::calls).for_each(Value::erase);
    }
    part.run_passes("globaldce", None)?;
    Ok(part)
}

/// What a part defines for each of `symbols`.
pub(super) fn definitions<'s>(
    part: &Module<'_>,
    symbols: &'s [String],
) -> Result<Vec<(&'s str, Value)>> {
    let definition = |symbol| part.symbol(&exported_name(symbol))?.initializer();
    let found = symbols.iter().map(|symbol| Some((&**symbol, definition(symbol)?)));
    Ok(found.collect::<Option<_>>().ok_or(LOST)?)
}

/// Links a part that is ready for the GPU, in place of the declarations of `symbols`.
pub(super) fn join(kernel: &Module<'_>, part: Module<'_>, symbols: &[String]) -> Result<()> {
    kernel.link(part)?;
    for (symbol, definition) in definitions(kernel, symbols)? {
        kernel.symbol(symbol).ok_or(LOST)?.replace_uses(definition);
        kernel.symbol(&exported_name(symbol)).ok_or(LOST)?.delete_global();
    }
    Ok(())
}

fn exported_name(symbol: &str) -> String {
    format!("kernarg.linked.{symbol}")
}

/// Exports a pointer to `definition`, which cannot itself take the name of an intrinsic.
fn export(part: &Module<'_>, definition: Value, name: &str) {
    let pointer = part.add_global(definition.type_of(), 0);
    pointer.set_initializer(definition);
    pointer.set_name(name);
}

/// A dependency's symbols get other hashes when it is compiled again, so they are found by path.
fn find(
    library: &Library,
    declared: Value,
    defined: &HashMap<String, Vec<Value>>,
) -> Result<Value> {
    let name = rust_name(declared);
    let key = match (library, maths::in_libm(&declared.name())) {
        (Library::Core, _) => Some(declared.name()),
        (Library::Maths, Some(function)) => {
            let path = format!("::{function}");
            let module = defined.keys().filter(|key| key.starts_with("libm::math::"));
            module.filter(|key| key.ends_with(&path)).min_by_key(|key| (key.len(), *key)).cloned()
        }
        _ => Some(name.clone()),
    };
    let problem = match key.and_then(|key| defined.get(&key)).map(Vec::as_slice) {
        Some(&[only]) if only.as_function().is_none() || agree(declared, only) => return Ok(only),
        Some([_]) => {
            "whose types differ when its crate is compiled with this one's settings: give both crates the same `debug-assertions`"
        }
        Some(_) => "a name that its crate has more than once: mark that function `#[inline]`",
        None => "which is missing from its crate's IR: mark that function `#[inline]`",
    };
    Err(format!("it uses `{name}`, {problem}"))
}

/// Whether a caller and a function agree on its parameters, and on the size of what they point to.
fn agree(declared: Value, defined: Value) -> bool {
    let same_size = |param| match [declared, defined].map(|it| it.pointee_size(param)) {
        [Some(ours), Some(theirs)] => ours == theirs,
        _ => true,
    };
    declared.as_function().is_some()
        && declared.content_type() == defined.content_type()
        && (0..declared.param_count()).all(same_size)
}

/// Leaves panics to be reported and formatting to be refused, as they are in the kernel's own crate.
fn leave_out_failures(part: &Module<'_>) {
    for function in part.functions().filter(|function| !function.is_declaration()) {
        let (name, never_returns) = (function.name(), function.has_attribute("noreturn"));
        if never_returns || refuse::lack(&rust_name(function)) == Some(refuse::FORMATS) {
            function.set_name("");
            let declared = part.declare_like(&name, function);
            declared.add_attributes(if never_returns { &["noreturn"] } else { &[] });
            function.replace_uses(declared);
        }
    }
}
