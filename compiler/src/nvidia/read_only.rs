//! Lets reads of a `&[T]` use the read-only cache, and move across stores.
//!
//! PTX has no address space for that. LLVM writes `ld.global.nc` for a load that is marked invariant.

use crate::ir::{Origin, origins};
use crate::llvm::{Module, Opcode, Value};

pub(super) fn mark_loads(module: &Module<'_>) {
    let instructions = module.functions().flat_map(Value::instructions);
    for load in instructions.filter(|instruction| instruction.opcode() == Opcode::Load) {
        if origins(load.operand(0)).iter().all(|&origin| origin == Origin::ReadOnly) {
            load.mark("invariant.load");
        }
    }
}
