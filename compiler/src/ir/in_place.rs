//! Lets a body index an array inside a by-value struct where it lies in the segment.
//!
//! Such a struct is a local that holds a copy of the array, and an index that is not a constant
//! keeps that local in scratch memory. So each such read is made to choose the segment when its
//! offset falls within the copy. That is right whatever the offset. The array's bounds check then
//! lets the optimiser settle the choice, and drop the local.

use super::address::{Access, Distance, accesses};
use crate::llvm::{Builder, DataLayout, Module, Opcode, Value};
use std::collections::HashMap;
use std::ops::Range;

/// Bytes of a local that were copied from the segment, and are never written again.
struct Mirror {
    local: Range<i64>,
    segment_offset: i64,
}

/// Returns whether anything changed.
pub(super) fn redirect(module: &Module<'_>, body: Value) -> bool {
    let (layout, segment) = (module.data_layout(), body.param(0));
    let mut changed = false;
    for local in body
        .instructions()
        .filter(|instruction| instruction.opcode() == Opcode::Alloca)
        .collect::<Vec<_>>()
    {
        let sources: HashMap<_, _> = accesses(segment, layout)
            .into_iter()
            .filter(|access| access.user.as_memcpy().is_some())
            .filter_map(|access| Some((access.user, access.distance.as_constant()?)))
            .collect();
        let uses = accesses(local, layout);
        let mirrors = mirrors(&uses, &sources, layout).unwrap_or_default();
        for read in uses
            .iter()
            .filter(|access| access.distance.as_constant().is_none() && !mirrors.is_empty())
        {
            changed |= choose(module, read, &mirrors, segment);
        }
    }
    changed
}

enum Effect {
    Read(i64),
    Write(i64),
    None,
}

/// What an access does to how many bytes, or nothing if the local may escape through it.
fn effect(&Access { user, pointer, .. }: &Access, layout: DataLayout) -> Option<Effect> {
    let only_as = |index| {
        user.operands().enumerate().all(|(at, operand)| (operand == pointer) == (at == index))
    };
    let callee = user.callee().map(Value::name).unwrap_or_default();
    match user.opcode() {
        Opcode::Load => Some(Effect::Read(layout.store_size(user.type_of()) as i64)),
        Opcode::Store if only_as(1) => {
            Some(Effect::Write(layout.store_size(user.operand(0).type_of()) as i64))
        }
        _ if user.as_memcpy().is_some() && only_as(1) => {
            user.operand(2).integer().map(Effect::Read)
        }
        _ if (user.as_memcpy().is_some() || callee.starts_with("llvm.memset.")) && only_as(0) => {
            user.operand(2).integer().map(Effect::Write)
        }
        _ => callee.starts_with("llvm.lifetime.").then_some(Effect::None),
    }
}

fn mirrors(
    uses: &[Access],
    sources: &HashMap<Value, i64>,
    layout: DataLayout,
) -> Option<Vec<Mirror>> {
    let mut writes = Vec::new();
    for access in uses {
        if let Effect::Write(size) = effect(access, layout)? {
            let start = access.distance.as_constant()?;
            writes.push((access.user, start..start.checked_add(size)?));
        }
    }
    let alone = |write: Value, bytes: &Range<i64>| {
        writes.iter().all(|(other, theirs)| {
            *other == write || theirs.end <= bytes.start || bytes.end <= theirs.start
        })
    };
    let copies = writes.iter().filter_map(|(write, bytes)| {
        let segment_offset = *sources.get(write)?;
        alone(*write, bytes).then(|| Mirror { local: bytes.clone(), segment_offset })
    });
    Some(copies.collect())
}

fn choose(module: &Module<'_>, read: &Access, mirrors: &[Mirror], segment: Value) -> bool {
    let Some(Effect::Read(size)) = effect(read, module.data_layout()) else { return false };
    let (user, word) = (read.user, module.context.int(64));
    let builder = Builder::before(module.context, user);
    let Distance { constant, indices } = &read.distance;
    let offset = indices.iter().fold(word.constant(*constant), |sum, &(index, stride)| {
        let bytes =
            builder.binary(Opcode::Mul, builder.sign_extend(index, word), word.constant(stride));
        builder.binary(Opcode::Add, sum, bytes)
    });
    // The segment is aligned to 16.
    let (mut pointer, mut shifts) = (builder.generic(read.pointer), 16);
    for Mirror { local, segment_offset } in
        mirrors.iter().filter(|mirror| mirror.local.end - mirror.local.start >= size)
    {
        let within = builder.binary(Opcode::Sub, offset, word.constant(local.start));
        let inside = builder.at_most(within, word.constant(local.end - local.start - size));
        let in_segment =
            builder.offset(builder.offset(segment, word.constant(*segment_offset)), within);
        pointer = builder.select(inside, in_segment, pointer);
        shifts |= segment_offset - local.start;
    }
    if user.opcode() == Opcode::Load {
        user.set_operand(0, pointer);
        user.set_alignment(user.alignment().min(1 << shifts.trailing_zeros()));
    } else {
        builder.memcpy(user.operand(0), pointer, user.operand(2));
        user.erase();
    }
    true
}
