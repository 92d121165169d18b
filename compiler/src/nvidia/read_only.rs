//! Lets reads of a `&[T]` use the read-only cache, and move across stores.
//!
//! PTX has no address space for that. LLVM writes `ld.global.nc` for a load that is marked invariant.

use crate::llvm::{Module, Opcode, Value};
use std::collections::HashSet;

/// Makes a pointer to memory that nothing writes.
const READ_ONLY: &str = "__kernarg_read_only";

pub(super) fn mark_loads(module: &Module<'_>) {
    let Some(source) = module.function(READ_ONLY) else { return };
    let instructions = module.functions().flat_map(Value::instructions);
    for load in instructions.filter(|instruction| instruction.opcode() == Opcode::Load) {
        if comes_only_from(source, load.operand(0)) {
            load.mark("invariant.load");
        }
    }
}

/// Whether every path to `pointer` starts at a call of `source`.
fn comes_only_from(source: Value, pointer: Value) -> bool {
    let (mut pending, mut seen) = (vec![pointer], HashSet::new());
    while let Some(value) = pending.pop() {
        match value.opcode() {
            _ if !seen.insert(value) || value.callee() == Some(source) => {}
            Opcode::Gep => pending.push(value.operand(0)),
            Opcode::Phi => pending.extend(value.operands()),
            Opcode::Select => pending.extend(value.operands().skip(1)),
            _ => return false,
        }
    }
    true
}
