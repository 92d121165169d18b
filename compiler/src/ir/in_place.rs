//! Lets a body index a by-value array at run time without a copy of it in memory.
//!
//! Such an argument is a local, and an index that is not a constant keeps that local in scratch
//! memory. So each such read is made to choose its source by its offset: the segment, for bytes
//! that were copied from there, or else one of a few constant places in the local. That is right
//! whatever the offset. The array's bounds check then lets the optimiser narrow the choice, and
//! drop the local.

use super::address::{Access, accesses};
use crate::llvm::{Builder, DataLayout, Module, Opcode, Value};
use std::collections::HashMap;
use std::ops::Range;

/// More bytes than this are better left in memory than chosen among in registers.
const MAX_CHOSEN_BYTES: usize = 128;
/// Fewer bytes than this are chosen among faster than they are loaded.
const MIN_MIRRORED_BYTES: i64 = 12;
const SEGMENT_ALIGN: i64 = 16;

/// Bytes of a local that are written together.
struct Write {
    bytes: Range<i64>,
    /// How much further on they are in the segment, if they are a copy that nothing overwrites.
    shift: Option<i64>,
}

/// A local that does not escape, and is written only at constant offsets.
struct Local<'m> {
    module: &'m Module<'m>,
    alloca: Value,
    segment: Value,
    writes: Vec<Write>,
}

/// Returns whether anything changed.
pub(super) fn redirect(module: &Module<'_>, body: Value) -> bool {
    let (layout, segment) = (module.data_layout(), body.param(0));
    let allocas = body.instructions().filter(|instruction| instruction.opcode() == Opcode::Alloca);
    let mut changed = false;
    for alloca in allocas {
        let uses = accesses(alloca, layout);
        let Some(writes) = writes(&uses, segment, layout) else { continue };
        let local = Local { module, alloca, segment, writes };
        for read in uses.iter().filter(|access| access.distance.as_constant().is_none()) {
            if let Some(Effect::Read(size)) = effect(read, layout) {
                changed |= local.choose_value(read, size) || local.choose_address(read, size);
            }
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

fn writes(uses: &[Access], segment: Value, layout: DataLayout) -> Option<Vec<Write>> {
    let mut all = Vec::new();
    for access in uses {
        if let Effect::Write(size) = effect(access, layout)? {
            let start = access.distance.as_constant()?;
            all.push((access.user, start..start.checked_add(size)?));
        }
    }
    let sources: HashMap<_, _> = accesses(segment, layout)
        .into_iter()
        .filter_map(|access| Some((access.user, access.distance.as_constant()?)))
        .collect();
    all.sort_by_key(|(_, bytes)| bytes.start);
    let mut joined: Vec<Write> = Vec::new();
    for (write, bytes) in &all {
        let alone = || all.iter().all(|(other, theirs)| other == write || !overlap(bytes, theirs));
        let copy = match write.opcode() {
            Opcode::Store => Some(write.operand(0))
                .filter(|value| sources.contains_key(value) && value.opcode() == Opcode::Load),
            _ => write.as_memcpy(),
        };
        let source = copy.and_then(|copy| sources.get(&copy)).filter(|_| alone());
        let shift = source.map(|source| source - bytes.start);
        // The optimiser may have cut one copy into its elements.
        match joined.last_mut() {
            Some(last) if shift.is_some() && last.shift == shift => last.bytes.end = bytes.end,
            _ => joined.push(Write { bytes: bytes.clone(), shift }),
        }
    }
    for write in &mut joined {
        write.shift.take_if(|_| write.bytes.end - write.bytes.start < MIN_MIRRORED_BYTES);
    }
    Some(joined)
}

fn overlap(a: &Range<i64>, b: &Range<i64>) -> bool {
    a.start < b.end && b.start < a.end
}

impl Local<'_> {
    /// Replaces a load with a choice among loads that do not index the local.
    fn choose_value(&self, read: &Access, size: i64) -> bool {
        let (load, word) = (read.user, self.module.context.int(64));
        if load.opcode() != Opcode::Load {
            return false;
        }
        let places = self.places(read, size);
        if places.is_empty() || places.len() * size as usize > MAX_CHOSEN_BYTES {
            return false;
        }
        let builder = Builder::before(self.module.context, load);
        let offset = read.distance.build(&builder, word);
        let at = |place| {
            builder.load(load.type_of(), builder.offset(self.alloca, word.constant(place)), 1)
        };
        let mut value = places[1..].iter().fold(at(places[0]), |below, &place| {
            builder.select(builder.at_most(word.constant(place), offset), at(place), below)
        });
        for (inside, address) in self.in_segment(&builder, offset, size) {
            let address = builder.select(inside, address, self.segment);
            let mirrored = builder.load(load.type_of(), address, self.alignment(load));
            value = builder.select(inside, mirrored, value);
        }
        load.replace_uses(value);
        load.erase();
        true
    }

    /// The offsets, in order, at which a load can find bytes that the segment does not hold.
    fn places(&self, read: &Access, size: i64) -> Vec<i64> {
        let room = self.module.data_layout().stride(self.alloca.allocated_type()) as i64;
        let align = read.user.alignment().min(self.alloca.alignment());
        let can_be_read = |&place: &i64| {
            let bytes = place..place + size;
            let mirrored = |write: &Write| {
                write.shift.is_some() && write.bytes.start <= place && bytes.end <= write.bytes.end
            };
            read.distance.can_be(place)
                && self.writes.iter().any(|write| overlap(&write.bytes, &bytes) && !mirrored(write))
        };
        let aligned = (0..=room - size).step_by(align as usize);
        aligned.filter(can_be_read).take(MAX_CHOSEN_BYTES + 1).collect()
    }

    /// Makes a read take its bytes from the segment when they are there.
    fn choose_address(&self, read: &Access, size: i64) -> bool {
        if self.writes.iter().all(|write| write.shift.is_none()) {
            return false;
        }
        let (user, builder) = (read.user, Builder::before(self.module.context, read.user));
        let offset = read.distance.build(&builder, self.module.context.int(64));
        let pointer = (self.in_segment(&builder, offset, size).into_iter())
            .fold(builder.generic(read.pointer), |other, (inside, address)| {
                builder.select(inside, address, other)
            });
        if user.opcode() == Opcode::Load {
            user.set_operand(0, pointer);
            user.set_alignment(self.alignment(user));
        } else {
            builder.memcpy(user.operand(0), pointer, user.operand(2));
            user.erase();
        }
        true
    }

    /// For each copy from the segment: whether it holds a read, and that read's address there.
    fn in_segment(&self, builder: &Builder, offset: Value, size: i64) -> Vec<(Value, Value)> {
        let word = offset.type_of();
        let choices = self.writes.iter().filter_map(|Write { bytes, shift }| {
            let last = bytes.end - bytes.start - size;
            let start = bytes.start + shift.filter(|_| last >= 0)?;
            let start = builder.offset(self.segment, word.constant(start));
            let within = builder.binary(Opcode::Sub, offset, word.constant(bytes.start));
            Some((builder.at_most(within, word.constant(last)), builder.offset(start, within)))
        });
        choices.collect()
    }

    /// What is left of a load's alignment when it reads the segment.
    fn alignment(&self, load: Value) -> u32 {
        let shifts = self.writes.iter().filter_map(|write| write.shift);
        let common = shifts.fold(SEGMENT_ALIGN, |all, shift| all | shift).trailing_zeros();
        load.alignment().min(self.alloca.alignment()).min(1 << common)
    }
}
