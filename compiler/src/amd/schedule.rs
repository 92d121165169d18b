//! Moves each block of the prologue as late as it can go.

use crate::llvm::{Builder, Context, Opcode, Value};
use std::collections::HashSet;

/// A prologue block takes this, which tells it from the body's own assembly.
const SEGMENT: &str = "llvm.amdgcn.kernarg.segment.ptr";

/// LLVM sinks a prologue block to the basic block that needs it, but to its top, where the wait
/// would come before memory accesses that do not depend on it. This moves it, and the arithmetic
/// on its results, down to the first access or branch that does.
pub(super) fn defer_loads(context: &Context, kernel: Value) {
    let is_prologue = |instruction: &Value| {
        instruction.callee().is_some_and(|callee| callee.as_assembly().is_some())
            && instruction.operand(0).callee().is_some_and(|base| base.name() == SEGMENT)
    };
    for load in kernel.instructions().filter(is_prologue).rev() {
        let (mut moved, mut dependent) = (vec![load], HashSet::from([load]));
        for instruction in
            std::iter::successors(load.next_instruction(), |at| at.next_instruction())
        {
            let depends = instruction.operands().any(|operand| dependent.contains(&operand));
            if instruction.as_terminator().is_some() || depends && !is_arithmetic(instruction) {
                let builder = Builder::before(context, instruction);
                moved.into_iter().for_each(|instruction| builder.take(instruction));
                break;
            }
            if depends {
                moved.push(instruction);
                dependent.insert(instruction);
            }
        }
    }
}

fn is_arithmetic(instruction: Value) -> bool {
    match instruction.opcode() {
        Opcode::Call => instruction
            .callee()
            .and_then(Value::as_function)
            .is_some_and(|callee| callee.has_attribute("speculatable")),
        Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg => false,
        _ => true,
    }
}
