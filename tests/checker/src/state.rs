//! What is known about a wave at one point in the code, on every path that leads there.

use crate::instruction::{Operand, Operation, Span};
use crate::value::{Bit, ONE, Value};
use crate::{File, Register};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub(crate) const SCC: Span = Span::new(Register(File::Scc, 0), 1);
pub(crate) const LANES: u32 = 64;

/// A load from the segment that has not been waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pending {
    /// These return in any order, so only a wait for all of them helps.
    Scalar,
    /// These return in order, and at least this many accesses were issued since.
    Vector(u32),
}

/// A vector register's value is what it holds in each active lane.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct State {
    /// A register that is absent is unknown.
    values: BTreeMap<Register, Rc<Value>>,
    pub pending: BTreeMap<Register, Pending>,
    /// The dwords of the segment that have been in a scalar register, ready to use.
    pub arrived: BTreeSet<u32>,
    /// Some lanes may have been turned off.
    pub narrowed: bool,
    /// The vector registers and masks written since, whose other lanes hold something else.
    partial: BTreeSet<Register>,
    /// A mode is on in which vector operands mean other registers than they name.
    pub redirected: bool,
}

impl State {
    pub fn get(&self, span: Span) -> Value {
        let mut bits = Vec::with_capacity(32 * span.count as usize);
        for register in span.registers() {
            match self.values.get(&register) {
                Some(value) => bits.extend_from_slice(&value.0),
                None => bits.extend_from_slice(&[Bit::Unknown; 32]),
            }
        }
        Value(bits)
    }

    pub fn known(&self) -> Vec<(Register, Value)> {
        self.values.iter().map(|(&register, value)| (register, Value::clone(value))).collect()
    }

    /// The low `bits` bits of an operand.
    pub fn operand(&self, operation: &Operation, index: usize, bits: usize) -> Value {
        let mut value = match operation.operands.get(index) {
            Some(&Operand::Number(number)) => Value::constant(number as u64),
            Some(&Operand::Registers(span)) if !span.modified => match span.half {
                Some(first) => self.get(span).field(first, 16),
                None => self.get(span),
            },
            _ => Value(Vec::new()),
        };
        value.0.resize(bits, Bit::Unknown);
        value
    }

    /// Bits of `span` that `value` does not reach become unknown.
    pub fn set(&mut self, span: Span, value: &Value) {
        let mut words = value.0.chunks(32);
        for register in span.registers() {
            let mut word = words.next().unwrap_or_default().to_vec();
            word.resize(32, Bit::Unknown);
            if let Register(File::Vector, number) = register {
                let lanes = Register(File::Lane, number * LANES)
                    ..Register(File::Lane, (number + 1) * LANES);
                self.values.extract_if(lanes, |_, _| true).for_each(drop);
            }
            self.values.insert(register, Rc::new(Value(word)));
        }
        if matches!(span.first.0, File::Vector | File::Accumulator) {
            self.note_partial(span);
        }
    }

    /// Notes that what `span` holds is true only of the lanes that are now active.
    pub fn note_partial(&mut self, span: Span) {
        if self.narrowed {
            self.partial.extend(span.registers());
        }
    }

    /// Writes one lane of the vector register `number`, and leaves the others.
    pub fn set_lane(&mut self, number: u32, lane: u32, value: Value) {
        self.values.remove(&Register(File::Vector, number));
        self.values.insert(Register(File::Lane, number * LANES + lane), Rc::new(value));
    }

    /// Forgets what registers hold, except that it may point into the segment.
    pub fn forget(&mut self, chosen: impl Fn(&Register) -> bool) {
        for (_, value) in self.values.iter_mut().filter(|(register, _)| chosen(register)) {
            *value = Rc::new(value.zip(value, |bit, _| bit.join(Bit::Unknown)));
        }
    }

    /// Lanes that missed some writes may be turned on again.
    pub fn widen(&mut self) {
        let partial = std::mem::take(&mut self.partial);
        self.forget(|register| partial.contains(register));
        self.narrowed = true;
    }

    /// The bit that every lane has in a mask, if they all have the same.
    pub fn uniform(&self, mask: Span) -> Bit {
        self.get(mask).0.into_iter().reduce(Bit::join).unwrap_or(ONE)
    }

    /// Keeps what is also true of `other`. Returns whether anything was lost.
    pub fn join(&mut self, other: &Self) -> bool {
        let before = self.clone();
        let unknown = Rc::new(Value::repeat(Bit::Unknown, 32));
        for (&register, value) in &other.values {
            if !self.values.contains_key(&register) && value.points_into_segment() {
                self.values.insert(register, unknown.clone());
            }
        }
        for (register, ours) in &mut self.values {
            let theirs = other.values.get(register).unwrap_or(&unknown);
            if ours != theirs {
                *ours = Rc::new(ours.zip(theirs, Bit::join));
            }
        }
        for (&register, &theirs) in &other.pending {
            let ours = self.pending.entry(register).or_insert(theirs);
            *ours = theirs.min(*ours);
        }
        self.arrived.retain(|dword| other.arrived.contains(dword));
        self.partial.extend(&other.partial);
        self.narrowed |= other.narrowed;
        self.redirected |= other.redirected;
        *self != before
    }
}
