//! Ways round PoCL's faults, for kernels with barriers. Only the portable target can end up there.

use super::WORKGROUP_SPACE;
use super::entry::PURE;
use crate::llvm::{Builder, Linkage, Module, Opcode, Value};
use std::collections::HashMap;

/// Fewer addresses than this are kept across a barrier faster than they are hidden.
const MANY_ADDRESSES: usize = 8;

/// PoCL's usual way with barriers gives wrong results, or crashes, once a branch can skip one. It
/// takes a sounder way for a kernel that has a barrier in a loop with two exits. This is such a
/// loop, which no launch enters: each has three dimensions.
const DECOY: &str = "
declare i32 @_Z22__spirv_BuiltInWorkDimv() PURE
define void @kernarg.decoy() convergent {
start:
  %axes = call i32 @_Z22__spirv_BuiltInWorkDimv()
  %never = icmp ugt i32 %axes, 3
  br i1 %never, label %first, label %end
first:
  %state = phi i32 [%axes, %start], [%square, %second]
  call void @__kernarg_barrier()
  %square = mul i32 %state, %state
  %early = icmp eq i32 %square, %axes
  br i1 %early, label %end, label %second
second:
  call void @__kernarg_barrier()
  %late = icmp ult i32 %square, %state
  br i1 %late, label %end, label %first
end:
  ret void
}
";

/// The definition of the decoy, and its call.
pub(super) fn decoy() -> [String; 2] {
    [DECOY.replace("PURE", PURE), "call void @kernarg.decoy()".into()]
}

/// Makes a block compute its own addresses in workgroup memory, if it reads many.
///
/// An optimiser hoists them out of a loop with barriers, and PoCL then keeps an array of each, with
/// an element for every item. A zero that comes from memory holds them in their block.
pub(super) fn keep_addresses_near(module: &Module<'_>, kernel: Value) {
    let (context, word) = (module.context, module.context.int(64));
    let is_hoisted = |load: &&Value| {
        let address = (load.opcode() == Opcode::Load).then(|| load.operand(0));
        address.is_some_and(|address| {
            address.opcode() == Opcode::Gep
                && address.block() != load.block()
                && address.type_of() == context.pointer(WORKGROUP_SPACE)
                && address.gep_type() == context.int(8)
                && address.operand(1).integer().is_some()
        })
    };
    let instructions: Vec<_> = kernel.instructions().collect();
    for block in instructions.chunk_by(|a, b| a.block() == b.block()) {
        let loads: Vec<_> = block.iter().filter(is_hoisted).collect();
        if loads.len() < MANY_ADDRESSES {
            continue;
        }
        let (builder, cell) =
            (Builder::before(context, *loads[0]), module.add_global(word, WORKGROUP_SPACE));
        cell.set_initializer(word.undefined());
        cell.set_linkage(Linkage::Internal);
        cell.set_alignment(8);
        builder.store_aligned(word.zero(), cell, 8);
        let (zero, mut bases) = (builder.load(word, cell, 8), HashMap::new());
        zero.set_volatile(true);
        let addresses: Vec<_> = (loads.iter().map(|load| load.operand(0)))
            .map(|old| {
                let base = bases
                    .entry(old.operand(0))
                    .or_insert_with(|| builder.offset(old.operand(0), zero));
                builder.offset(*base, old.operand(1))
            })
            .collect();
        loads.iter().zip(addresses).for_each(|(load, address)| load.set_operand(0, address));
    }
}
