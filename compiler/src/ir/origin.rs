//! Finds what kind of memory a pointer is into.

use super::{BODY, PROVIDED};
use crate::llvm::{Opcode, Value};
use std::collections::HashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The work-item's own variables.
    Local,
    Segment,
    Constant,
    /// A buffer that nothing writes.
    ReadOnly,
    Buffer,
    Workgroup,
    /// A pointer that was kept in a local, and so may be to another.
    KeptInLocal,
    Unknown,
}

/// One origin for each value that `pointer` can be computed from.
pub(crate) fn origins(pointer: Value) -> Vec<Origin> {
    let (mut pending, mut seen, mut found) = (vec![(pointer, false)], HashSet::new(), Vec::new());
    // With `loaded`, the pointer was read from where `value` points.
    while let Some((value, loaded)) = pending.pop() {
        let sources =
            |skip, take| value.operands().skip(skip).take(take).map(move |it| (it, loaded));
        match value.opcode() {
            _ if !seen.insert((value, loaded)) => {}
            Opcode::Gep | Opcode::AddrSpaceCast => pending.extend(sources(0, 1)),
            Opcode::Phi => pending.extend(sources(0, usize::MAX)),
            Opcode::Select => pending.extend(sources(1, 2)),
            Opcode::Load => pending.push((value.operand(0), true)),
            _ => found.push(match (root(value), loaded) {
                (origin, false) => origin,
                (Origin::Segment, true) => Origin::Buffer,
                (Origin::Local, true) => Origin::KeptInLocal,
                (_, true) => Origin::Unknown,
            }),
        }
    }
    found
}

fn root(value: Value) -> Origin {
    let callee = value.callee().map(Value::name);
    match callee.as_deref().and_then(|name| name.strip_prefix(PROVIDED)) {
        Some("read_only") => Origin::ReadOnly,
        Some("shared" | "launch_shared" | "scratch" | "item_scratch") => Origin::Workgroup,
        _ if value.opcode() == Opcode::Alloca => Origin::Local,
        _ if value.as_constant().is_some() => Origin::Constant,
        _ if value.function_of_param().is_some_and(|function| function.name() == BODY) => {
            Origin::Segment
        }
        _ => Origin::Unknown,
    }
}
