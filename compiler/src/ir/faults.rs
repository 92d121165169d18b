//! Turns panics into fault reports.

use super::rust_name;
use crate::FaultSite;
use crate::llvm::{Builder, Module, Value};

/// The entry calls this once, with the work-item's global id.
pub(super) const ITEM: &str = "__kernarg_item";
/// Stands for a panic while the kernel is simplified. It takes the site's index.
pub(super) const PANIC: &str = "__kernarg_panic";
/// The same for a panic in a phase, after which the work-item goes on.
const FAULT: &str = "__kernarg_fault";
/// The hook that follows a guard which returned false.
const FAULTED: &str = "__kernarg_faulted";
/// Takes the site's number and the global id. Each GPU family defines it.
const REPORT: &str = "__kernarg_report";

/// What a panic means, by a part of the name of the function that raises it.
const CAUSES: &[(&str, &str)] = &[
    ("panic_bounds_check", "index out of bounds"),
    ("slice::index::", "range out of bounds"),
    ("copy_from_slice", "copy between slices of different lengths"),
    ("div_by_zero", "attempt to divide by zero"),
    ("rem_by_zero", "attempt to calculate the remainder with a divisor of zero"),
    ("_overflow", "arithmetic overflow"),
    ("option::unwrap_failed", "called `Option::unwrap()` on a `None` value"),
    ("assert_failed", "assertion failed"),
    ("misaligned_pointer", "misaligned pointer dereference"),
    ("null_pointer", "null pointer dereference"),
];

/// Functions that never return, but not because of a bug in the kernel.
const NOT_PANICS: &[&str] = &["alloc::", "std::process::"];

/// Replaces each panic with a marker, which frees the code that formats its message.
pub(super) fn mark(module: &Module<'_>) -> Vec<FaultSite> {
    let (context, mut sites) = (module.context, Vec::new());
    let functions = module.functions();
    let marker = module.declare(PANIC, context.void(), &[context.int(32)]);
    marker.add_attributes(&["noreturn", "nounwind", "cold", "nomerge"]);
    for function in
        functions.filter(|function| function.is_declaration() && function.has_attribute("noreturn"))
    {
        let name = rust_name(function);
        if NOT_PANICS.iter().any(|prefix| name.starts_with(prefix)) {
            continue;
        }
        for call in function.calls() {
            Builder::before(context, call)
                .call(marker, &[context.int(32).constant(sites.len() as i64)]);
            sites.push(describe(call, &name));
            call.erase();
        }
    }
    sites
}

fn describe(call: Value, callee: &str) -> FaultSite {
    let known =
        CAUSES.iter().find(|(part, _)| callee.contains(part)).map(|(_, cause)| (*cause).to_owned());
    let args: Vec<_> = call.operands().take(call.argument_count() as usize).collect();
    let (file, line) = args.last().and_then(|&last| location(last)).unwrap_or_default();
    FaultSite {
        cause: known.or_else(|| message(&args)).unwrap_or_else(|| "explicit panic".into()),
        file,
        line,
    }
}

/// A literal message: an address and a length, which `fmt::Arguments` stores doubled, plus one.
fn message(args: &[Value]) -> Option<String> {
    let (text, len) = (args.first()?.initializer()?.bytes()?, args.get(1)?.integer()? as usize);
    (len == text.len() || len == 2 * text.len() + 1).then(|| String::from_utf8(text).ok())?
}

/// Reads a constant `core::panic::Location`: the file's address and length, a line and a column.
pub(super) fn location(pointer: Value) -> Option<(String, u32)> {
    let fields = pointer.initializer().filter(|fields| fields.operands().count() == 2)?;
    let (file, numbers) = (fields.operand(0).initializer()?.bytes()?, fields.operand(1).bytes()?);
    let (len, rest) = <&[u8; 16]>::try_from(&*numbers).ok()?.split_first_chunk()?;
    let file =
        file.strip_suffix(&[0]).filter(|file| file.len() as u64 == u64::from_le_bytes(*len))?;
    Some((String::from_utf8_lossy(file).into_owned(), u32::from_le_bytes(*rest.first_chunk()?)))
}

/// Makes the marker of a panic in a guard return false from it.
pub(super) fn contain(module: &Module<'_>, panic: Value) {
    let context = module.context;
    let marker = module.declare(FAULT, context.void(), &[context.int(32)]);
    marker.add_attributes(&["nounwind", "willreturn", "nosync", "cold", "nomerge"]);
    let (site, builder) = (panic.operand(0), replace_ending(module, panic));
    builder.call(marker, &[site]);
    builder.ret_with(context.int(1).constant(0));
}

/// Erases the marker of a panic, and returns a builder at the end of its block.
fn replace_ending(module: &Module<'_>, panic: Value) -> Builder {
    let block = panic.block();
    panic.next_instruction().expect("`unreachable` follows a panic").erase();
    panic.erase();
    Builder::at_end(module.context, block)
}

/// Makes the markers that are left report, and adds their sites to `sites`. Panics go to one
/// block, which ends the work-item.
pub(super) fn report(
    module: &Module<'_>,
    body: Value,
    marked: &[FaultSite],
    sites: &mut Vec<FaultSite>,
) {
    let (context, int) = (module.context, module.context.int(32));
    let (panics, item) = (module.calls(PANIC), module.calls(ITEM));
    let [x, y, z] =
        [0, 1, 2].map(|axis| item.first().map_or(int.constant(0), |call| call.operand(axis)));
    let report = |builder: &Builder, number| {
        let report = module.declare(REPORT, context.void(), &[int; 4]);
        report.add_attributes(&["cold"]);
        builder.call(report, &[number, x, y, z]);
    };
    let mut number_of = |call: Value| {
        let site = &marked
            [call.operand(0).integer().expect("`nomerge` keeps the index constant") as usize];
        let index = sites.iter().position(|known| known == site).unwrap_or_else(|| {
            sites.push(site.clone());
            sites.len() - 1
        });
        int.constant(index as i64 + 1)
    };
    // One report for each guard takes fewer registers than one for each site.
    let start = body.instructions().next().expect("the body has instructions");
    let pending = Builder::before(context, start).alloca(int);
    for call in module.calls(FAULT) {
        Builder::before(context, call).store(number_of(call), pending);
        call.erase();
    }
    for call in module.calls(FAULTED) {
        let builder = Builder::before(context, call);
        report(&builder, builder.load(int, pending, 4));
        call.erase();
    }
    if !panics.is_empty() {
        let block = context.append_block(body);
        let builder = Builder::at_end(context, block);
        let number = builder.phi(int);
        report(&builder, number);
        builder.ret();
        for call in panics {
            number.add_incoming(number_of(call), call.block());
            replace_ending(module, call).branch(block);
        }
        // The optimiser may have found that a kernel which always panics never returns.
        body.remove_attribute("noreturn");
    }
    item.into_iter().for_each(Value::erase);
}
