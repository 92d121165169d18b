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
    for rewrite in [load_elements_alone, make_pointers_global] {
        let users = accesses(body.param(0), layout).into_iter().map(|access| access.user);
        users.filter(|user| user.opcode() == Opcode::Load).for_each(|load| rewrite(module, load));
    }
    for access in accesses(body.param(0), layout) {
        let (load, Some(offset)) = (access.user, access.distance.as_constant()) else { continue };
        let copied = load.as_memcpy().and_then(|copy| copy.operand(2).integer());
        if let Some(size) = copied.filter(|size| offset >= 0 && offset + size <= end.0 as i64) {
            let builder = Builder::before(context, load);
            let source = builder.offset(registers, word.constant(offset));
            builder.memcpy(load.operand(0), source, word.constant(size));
            load.erase();
            continue;
        }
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
        load.replace_uses(if load.type_of().kind() == TypeKind::Vector {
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

/// Every pointer that the host passes is to global memory. Without word of that, each access
/// through one would be flat.
fn make_pointers_global(module: &Module<'_>, load: Value) {
    let (context, word) = (module.context, module.context.int(64));
    let replace = |pointer: Value, builder: Builder, address: Value| {
        let global = module.declare(GLOBAL, context.pointer(0), &[word]);
        pointer.replace_uses(builder.call(global, &[address]));
        pointer.erase();
    };
    if load.type_of().kind() == TypeKind::Pointer {
        let builder = Builder::before(context, load);
        let address = builder.load(word, load.operand(0), load.alignment());
        replace(load, builder, address);
    } else if load.type_of() == word {
        for cast in load.users().into_iter().filter(|user| user.opcode() == Opcode::IntToPtr) {
            replace(cast, Builder::before(context, cast), load);
        }
    }
}

/// The back end takes a vector such as `<3 x i8>` out of an integer through scratch memory.
fn load_elements_alone(module: &Module<'_>, load: Value) {
    let (builder, word) = (Builder::before(module.context, load), module.context.int(64));
    for user in load.users().into_iter().filter(|user| user.opcode() == Opcode::ExtractElement) {
        let Some(index) = user.operand(1).integer() else { continue };
        let (layout, element) = (module.data_layout(), user.type_of());
        let offset = index * layout.store_size(element) as i64;
        // Elements that are narrower than a byte have no address.
        if layout.store_size(load.type_of())
            == layout.store_size(element) * load.type_of().lanes() as u64
        {
            user.replace_uses(builder.load(
                element,
                builder.offset(load.operand(0), word.constant(offset)),
                1,
            ));
            user.erase();
        }
    }
}
