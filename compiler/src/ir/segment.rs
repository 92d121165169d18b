//! Makes the body take its arguments from the plan's registers instead of from memory.

use super::address::accesses;
use crate::llvm::{Builder, Module, Opcode, TypeKind, Value};
use kernarg_abi::Offset;

/// Makes a pointer to global memory from an address. Each GPU family defines it.
const GLOBAL: &str = "__kernarg_global";

/// Points each load from a constant offset below `end` at the body's second parameter: a copy of
/// the segment, which the entry fills and the optimiser dissolves. Other reads stay in place.
pub(crate) fn read_from_registers(module: &Module<'_>, body: Value, end: Offset) {
    let (context, layout, word) = (module.context, module.data_layout(), module.context.int(64));
    let registers = body.param(1);
    for access in accesses(body.param(0), layout) {
        let (load, Some(offset)) = (access.user, access.distance.as_constant()) else { continue };
        if load.opcode() != Opcode::Load
            || offset < 0
            || offset as u64 + layout.store_size(load.type_of()) > end.0 as u64
        {
            continue;
        }
        let builder = Builder::before(context, load);
        let mut address = builder.offset(registers, word.constant(offset));
        // The copy is written 8 bytes at a time, and a load across two of those would keep it in
        // memory. A `memcpy` can be split.
        let size = layout.store_size(load.type_of()) as i64;
        if offset % 8 + size > 8 {
            let start = body.instructions().next().expect("the body holds this load");
            let joined = Builder::before(context, start).alloca(load.type_of());
            builder.memcpy(joined, address, word.constant(size));
            address = joined;
        }
        load.replace_uses(if load.type_of().kind() == TypeKind::Pointer {
            builder.call(
                module.declare(GLOBAL, context.pointer(0), &[word]),
                &[builder.load(word, address, 1)],
            )
        } else if load.type_of().kind() == TypeKind::Vector {
            // Only an integer can be put together from pieces that cut through elements.
            builder.bit_cast(builder.load(context.int(8 * size as u32), address, 1), load.type_of())
        } else {
            builder.load(load.type_of(), address, 1)
        });
        load.erase();
    }
    // The optimiser took the second parameter for unused.
    body.remove_param_attribute(1, "readnone");
    body.remove_attribute("memory");
}
