//! Takes each field of a small struct from where it came, and not from the whole.
//!
//! rustc passes such a struct as one integer, put together by shifts. The optimiser sees through
//! only a few of those, and a field would then wait for the loads of all the others.

use crate::llvm::{Builder, Module, Opcode, Value};
use std::collections::HashMap;
use std::iter::repeat_n;

/// For each bit from the lowest, the value and bit that it copies, or nothing if it is zero.
type Bits = Vec<Option<(Value, u32)>>;

pub(super) fn take_directly(module: &Module<'_>, body: Value) {
    let mut known = HashMap::new();
    for field in body.instructions().filter(|&it| width(it).is_some() && is_cut_from_a_whole(it)) {
        let is_signed = field.opcode() == Opcode::AShr;
        let bits = if is_signed {
            shifted_right(field, &mut known)
        } else {
            Some(bits(field, &mut known))
        };
        let Some(bits) = bits else { continue };
        let run = one_run(&bits).filter(|&(source, ..)| source != field && !is_joined(source));
        let Some((source, start, len)) = run else { continue };
        let builder = Builder::before(module.context, field);
        let low = builder.binary(Opcode::LShr, source, source.type_of().constant(start.into()));
        let exact = builder.resize(low, module.context.int(len));
        field.replace_uses(match is_signed && bits.len() == len as usize {
            true => builder.sign_extend(exact, field.type_of()),
            false => builder.resize(exact, field.type_of()),
        });
    }
}

fn is_joined(value: Value) -> bool {
    matches!(value.opcode(), Opcode::Or | Opcode::Add)
}

fn is_cut_from_a_whole(value: Value) -> bool {
    let cuts = [Opcode::Trunc, Opcode::And, Opcode::Shl, Opcode::LShr, Opcode::AShr];
    cuts.contains(&value.opcode())
        && (is_joined(value.operand(0)) || is_cut_from_a_whole(value.operand(0)))
}

fn width(value: Value) -> Option<u32> {
    value.type_of().bits().filter(|&bits| bits <= u128::BITS)
}

/// The source, first bit and length of a run that has only zeros above it.
fn one_run(bits: &[Option<(Value, u32)>]) -> Option<(Value, u32, u32)> {
    let (source, start) = (*bits.first()?)?;
    let len = bits.iter().zip(start..).take_while(|&(bit, at)| *bit == Some((source, at))).count();
    bits[len..].iter().all(Option::is_none).then_some((source, start, len as u32))
}

/// The bits that a shift keeps.
fn shifted_right(shift: Value, known: &mut HashMap<Value, Bits>) -> Option<Bits> {
    let by = usize::try_from(shift.operand(1).wide_integer()?).ok()?;
    Some(bits(shift.operand(0), known).get(by..)?.to_vec())
}

fn bits(value: Value, known: &mut HashMap<Value, Bits>) -> Bits {
    if let Some(bits) = known.get(&value) {
        return bits.clone();
    }
    let len = value.type_of().bits().expect("only integers are traced");
    let mut bits =
        traced(value, known).unwrap_or_else(|| (0..len).map(|at| Some((value, at))).collect());
    bits.resize(len as usize, None);
    known.insert(value, bits.clone());
    bits
}

fn traced(value: Value, known: &mut HashMap<Value, Bits>) -> Option<Bits> {
    let constant = || value.operand(1).wide_integer();
    let len = width(value)?;
    Some(match value.opcode() {
        Opcode::Trunc | Opcode::ZExt => bits(value.operand(0), known),
        Opcode::LShr => shifted_right(value, known)?,
        Opcode::Shl => {
            let by = usize::try_from(constant()?).ok().filter(|&by| by < len as usize)?;
            repeat_n(None, by).chain(bits(value.operand(0), known)).collect()
        }
        Opcode::And => {
            let (mask, bits) = (constant()?, bits(value.operand(0), known));
            bits.into_iter().zip(0..).map(|(bit, at)| bit.filter(|_| mask >> at & 1 == 1)).collect()
        }
        // With no bit in common, nothing carries.
        Opcode::Or | Opcode::Add => {
            let [left, right] = [0, 1].map(|side| bits(value.operand(side), known));
            let alone = |(left, right): (Option<_>, Option<_>)| {
                (left.is_none() || right.is_none()).then_some(left.or(right))
            };
            left.into_iter().zip(right).map(alone).collect::<Option<_>>()?
        }
        _ => return None,
    })
}
