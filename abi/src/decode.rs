//! Reads what `encode` writes, from bytes that may be cut off, corrupt or hostile.

use crate::encode::{BUILTINS, HINTS, LEAVES, MAGIC, ORDERS, tag};
use crate::flatten::has_one_length;
use crate::{
    Arena, Field, Leaf, MAX_LEAVES, MAX_WORKGROUP, Param, Shape, Signature, Step, Tuning, Use,
    Workgroup,
};
use alloc::vec::Vec;
use core::fmt;

/// Keeps recursion, here and in the planner, off the end of the stack.
const MAX_DEPTH: usize = 64;
/// Keeps sums of sizes from overflowing. Unused fields let a type be larger than a segment.
const MAX_SIZE: usize = 1 << 28;

/// Why bytes are not a signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecodeError {
    /// How many bytes had been read.
    pub position: usize,
    /// What is wrong there.
    pub reason: &'static str,
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "not a valid signature: at byte {}, {}", self.position, self.reason)
    }
}

impl core::error::Error for DecodeError {}

impl<'a> Signature<'a> {
    /// Undoes [`Signature::encode`]. Whatever it accepts can be planned without a panic.
    pub fn decode(bytes: &[u8], arena: &'a Arena) -> Result<Self, DecodeError> {
        let mut reader = Reader { rest: bytes, arena };
        let signature = reader.signature();
        signature
            .map_err(|reason| DecodeError { position: bytes.len() - reader.rest.len(), reason })
    }
}

type Read<T> = Result<T, &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Read<()> {
    if holds { Ok(()) } else { Err(otherwise) }
}

struct Reader<'a, 'b> {
    rest: &'b [u8],
    arena: &'a Arena,
}

impl<'a, 'b> Reader<'a, 'b> {
    fn signature(&mut self) -> Read<Signature<'a>> {
        require(self.bytes(MAGIC.len())? == MAGIC, "it has another format or version")?;
        let signature = Signature {
            name: self.text()?,
            params: self.list(Self::param)?,
            uses: self.list(Self::used)?,
            opaque: self.flag()?,
            workgroup: self.workgroup()?,
            order: self.variant(ORDERS)?,
            preload: self.flag()?,
            short_lengths: self.flag()?,
            tuning: self.tuning()?,
        };
        require(self.rest.is_empty(), "more bytes follow its end")?;
        require(signature.leaves() <= MAX_LEAVES, "it has too many values")?;
        let tied = signature.params.iter().filter_map(|param| param.same_length);
        let mut named = signature.uses.iter().map(|used| used.param).chain(tied);
        require(named.all(|param| param < signature.params.len()), "a parameter is missing")?;
        Ok(signature)
    }

    fn bytes(&mut self, len: usize) -> Read<&'b [u8]> {
        self.rest.split_off(..len).ok_or("it is cut off")
    }

    fn number(&mut self) -> Read<usize> {
        let mut value = 0_u128;
        for shift in (0..64).step_by(7) {
            let byte = self.bytes(1)?[0];
            value |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return value.try_into().or(Err("a number is too large"));
            }
        }
        Err("a number is too long")
    }

    fn size(&mut self) -> Read<usize> {
        Some(self.number()?).filter(|&size| size <= MAX_SIZE).ok_or("a type is too large")
    }

    fn variant<T: Copy>(&mut self, variants: &[(T, usize)]) -> Read<T> {
        let number = self.number()?;
        let found = variants.iter().find(|variant| variant.1 == number);
        found.map(|variant| variant.0).ok_or("a choice is unknown")
    }

    fn flag(&mut self) -> Read<bool> {
        self.variant(&[(false, 0), (true, 1)])
    }

    fn text(&mut self) -> Read<&'a str> {
        let len = self.number()?;
        let text = str::from_utf8(self.bytes(len)?).or(Err("a name is not UTF-8"))?;
        require(!text.contains(char::is_control), "a name holds a control character")?;
        Ok(self.arena.text(text))
    }

    /// The length is not trusted: the list grows only as items are read.
    fn list<T: Copy>(&mut self, mut item: impl FnMut(&mut Self) -> Read<T>) -> Read<&'a [T]> {
        let items: Read<Vec<_>> = (0..self.number()?).map(|_| item(self)).collect();
        Ok(self.arena.list(items?))
    }

    fn param(&mut self) -> Read<Param<'a>> {
        Ok(Param {
            name: self.text()?,
            shape: self.shape(0)?,
            hint: self.variant(HINTS)?,
            short_lengths: self.flag()?,
            same_length: self.number()?.checked_sub(1),
        })
    }

    /// Goes through the constructors, so that all that the planner relies on is derived anew.
    fn shape(&mut self, depth: usize) -> Read<&'a Shape<'a>> {
        require(depth < MAX_DEPTH, "types are nested too deeply")?;
        let (name, size, align) = (self.text()?, self.size()?, self.size()?);
        require(align.is_power_of_two(), "an alignment is not a power of two")?;
        let fingerprint = self.bytes(8)?.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
        let claims = crate::Claims(self.bytes(1)?[0]);
        let (flat, element) = (self.flag()?, self.text()?);
        let shape = match self.number()? {
            tag::LEAF => leaf(name, size, align, self.variant(LEAVES)?)?,
            tag::STRUCT => {
                let fields = self.fields(depth)?;
                let shape = Shape::structure(name, size, align, fields, self.arena.by_name(fields));
                let sound = !has_one_length(&shape) || fields[0].shape.leaves == 1;
                require(sound, "a length has no buffer")?;
                shape
            }
            tag::ENUM => Shape::variants(name, size, align, self.fields(depth)?),
            tag::ARRAY => {
                let (len, element) = (self.number()?, self.shape(depth + 1)?);
                let widest = element.size.max(element.c_size).max(element.leaves);
                require(widest.saturating_mul(len) <= MAX_SIZE, "an array is too long")?;
                Shape::array(element, len)
            }
            tag::BUILTIN => Shape::block(self.variant(BUILTINS)?, size, align),
            _ => return Err("a kind of type is unknown"),
        };
        require((shape.size, shape.align) == (size, align), "a type has the wrong size")?;
        require(shape.leaves <= MAX_LEAVES && shape.c_size <= MAX_SIZE, "a type is too large")?;
        Ok(self.arena.keep(Shape { name, element, fingerprint, claims, ..shape.borrowing(!flat) }))
    }

    fn fields(&mut self, depth: usize) -> Read<&'a [Field<'a>]> {
        let fields = self.list(|from| {
            Ok(Field::new(from.text()?, from.shape(depth + 1)?, from.size()?, from.flag()?))
        })?;
        Ok(self.arena.fields(fields.iter().copied()))
    }

    fn used(&mut self) -> Read<Use<'a>> {
        Ok(Use {
            param: self.number()?,
            path: self.list(Self::step)?,
            if_memory: self.flag()?,
            untaken: self.flag()?,
        })
    }

    fn step(&mut self) -> Read<Step<'a>> {
        match self.number()? {
            tag::FIELD => self.text().map(Step::Field),
            tag::INDEX => self.number().map(Step::Index),
            tag::METHOD => self.text().map(Step::Method),
            _ => Err("a kind of step is unknown"),
        }
    }

    fn tuning(&mut self) -> Read<Tuning> {
        let mut words = [0; Tuning::WORDS];
        for word in &mut words {
            *word = self.number()?;
        }
        let tuning = Tuning::from_words(words);
        require(tuning.to_words() == words, "a choice is unknown")?;
        tuning.problem().map_or(Ok(tuning), Err)
    }

    fn workgroup(&mut self) -> Read<Workgroup> {
        let dimensions @ 1.. = self.number()? else { return Ok(Workgroup::Dynamic) };
        let size = [self.number()?, self.number()?, self.number()?];
        let items = size.into_iter().fold(1, usize::saturating_mul);
        let sound = dimensions <= 3 && (1..=MAX_WORKGROUP).contains(&items);
        require(sound, "the workgroup size is out of range")?;
        Ok(Workgroup::Fixed { size, dimensions })
    }
}

fn leaf(name: &str, size: usize, align: usize, leaf: Leaf) -> Read<Shape<'_>> {
    let sound = match leaf {
        Leaf::Bool => size == 1,
        Leaf::Pointer | Leaf::Buffer | Leaf::Length | Leaf::EachLength => size == 8,
        _ => size == 8 || !leaf.is_for_images(),
    };
    require(sound && size.is_multiple_of(align), "a value has the wrong size")?;
    Ok(Shape { size, align, c_size: size, c_align: align, ..Shape::leaf::<u8>(name, leaf) })
}
