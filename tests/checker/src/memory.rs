//! Decodes loads and stores.

use crate::instruction::{Operation, Span, parse_number};
use crate::state::State;
use crate::value::{Base, Bit, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    At(Base, i64),
    /// In the segment, at an offset that is known only at run time.
    Indexed,
    Elsewhere,
}

/// A scalar, global or flat load or store.
pub(crate) struct Access {
    pub scalar: bool,
    pub stores: bool,
    pub size: usize,
    pub place: Place,
    /// The registers that are loaded or stored.
    pub data: Span,
    signed: bool,
    /// The first bit of the only half of `data` that takes part.
    half: Option<usize>,
}

impl Access {
    pub fn decode(state: &State, operation: &Operation) -> Option<Self> {
        let mut words = operation.name.split('_');
        let (scalar, stores) = match (words.next()?, words.next()?) {
            ("s", "load") => (true, false),
            ("global" | "flat", "load") => (false, false),
            ("global" | "flat", "store") => (false, true),
            _ => return None,
        };
        let (mut size, mut signed, mut half) = (0, false, None);
        for word in words {
            signed |= matches!(word, "sbyte" | "sshort" | "i8" | "i16");
            match word {
                "d16" => half = Some(0),
                "hi" => half = Some(16),
                "byte" | "ubyte" | "sbyte" => size = 1,
                "short" | "ushort" | "sshort" => size = 2,
                "dword" => size = 4,
                _ => match word.strip_prefix("dwordx") {
                    Some(dwords) => size = 4 * dwords.parse::<usize>().ok()?,
                    None => size = word.strip_prefix(['b', 'u', 'i'])?.parse::<usize>().ok()? / 8,
                },
            }
        }
        let data = operation.span(usize::from(stores))?;
        let place = place(state, operation, scalar, usize::from(!stores), size);
        Some(Self { scalar, stores, size, place, data, signed, half: half.or(data.half) })
    }

    pub fn stored(&self, state: &State) -> Value {
        state.get(self.data).field(self.half.unwrap_or(0), 8 * self.size)
    }

    /// What `data` holds once the load is complete.
    pub fn loaded(&self, state: &State, keeps_other_half: bool) -> Value {
        let value = match self.place {
            Place::At(Base::Segment, offset @ 0..) => Value::bytes(offset as usize, self.size),
            Place::At(Base::Packet, offset @ 0..) => Value::packet(offset as usize, self.size),
            _ => Value::repeat(Bit::Unknown, 8 * self.size),
        };
        let Some(first) = self.half else {
            return value.extended(self.signed, 32 * self.data.count as usize);
        };
        let other =
            if keeps_other_half { state.get(self.data) } else { Value::repeat(Bit::Unknown, 32) };
        other.with_field(first, &value.extended(self.signed, 16))
    }
}

/// `first` is the operand that holds the address, unless the third is a scalar base for it.
fn place(state: &State, operation: &Operation, scalar: bool, first: usize, size: usize) -> Place {
    let (base, index) = match operation.span(2) {
        _ if scalar => (first, Some(2)),
        Some(_) => (2, Some(first)),
        None => (first, None),
    };
    let address = state.operand(operation, base, 64);
    let index = index.map_or(Some(0), |index| {
        let signed = operation.span(index).is_none();
        state.operand(operation, index, 32).extended(signed, 64).number()
    });
    let scale = if operation.modifier("scale_offset").is_some() { size as i64 } else { 1 };
    let offset = operation.modifier("offset").and_then(parse_number).unwrap_or(0);
    match (address.as_address(), index) {
        (Some((base, start)), Some(index)) => {
            Place::At(base, i64::from(start) + index as i64 * scale + offset)
        }
        _ if address.points_into_segment() => Place::Indexed,
        _ => Place::Elsewhere,
    }
}
