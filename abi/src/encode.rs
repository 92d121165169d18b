//! A signature as bytes, so that it can leave const evaluation and be kept in files.
//!
//! Numbers are LEB128, and a list or a name starts with its length. `decode` reads the same items
//! in the same order. A change to them needs a new [`MAGIC`].

use crate::{
    Builtin, Field, Hint, Kind, Leaf, Order, Param, Shape, Signature, Step, Use, Workgroup,
};

/// The format's name and version.
pub(crate) const MAGIC: &[u8] = b"kernarg1";

/// Lists an enum's variants for the decoder. Leaving one out is a compile error.
macro_rules! variants {
    ($($list:ident: $type:ident = $($variant:ident)*;)*) => {$(
        #[cfg(feature = "alloc")]
        pub(crate) const $list: &[($type, usize)] = &[$(($type::$variant, $type::$variant as usize)),*];
        const _: fn($type) = |($($type::$variant)|*)| ();
    )*};
}

variants! {
    LEAVES: Leaf = Number NonZero Bool Tag Pointer Buffer Length EachLength Bytes Image OutputImage
        Sampler;
    BUILTINS: Builtin = GlobalId LocalId WorkgroupId ClusterId WorkgroupSize WorkgroupCount GridSize
        LaneId WaveSize DispatchId DispatchPtr QueuePtr ScratchSize Group Shared SharedSlice;
    HINTS: Hint = None Preload Lazy;
    ORDERS: Order = Ranked Declared;
}

/// The numbers that tell kinds of shape, and of step, apart.
pub(crate) mod tag {
    pub const LEAF: usize = 0;
    pub const STRUCT: usize = 1;
    pub const ENUM: usize = 2;
    pub const ARRAY: usize = 3;
    pub const BUILTIN: usize = 4;

    pub const FIELD: usize = 0;
    pub const INDEX: usize = 1;
    pub const METHOD: usize = 2;
}

impl Signature<'_> {
    /// The length of its encoding.
    pub const fn encoded_size(&self) -> usize {
        self.encode_into(&mut [])
    }

    /// Its encoding, which `Signature::decode` undoes.
    ///
    /// # Panics
    ///
    /// If `SIZE` is not [`Signature::encoded_size`].
    pub const fn encode<const SIZE: usize>(&self) -> [u8; SIZE] {
        let mut bytes = [0; SIZE];
        assert!(self.encode_into(&mut bytes) == SIZE, "`SIZE` must be `encoded_size()`");
        bytes
    }

    /// Returns the length of its encoding, and writes that at the start of `out` if it fits.
    pub const fn encode_into(&self, out: &mut [u8]) -> usize {
        let Signature {
            name,
            params,
            uses,
            opaque,
            workgroup,
            order,
            preload,
            short_lengths,
            tuning,
        } = *self;
        let mut to = Writer { room: out.len(), out, len: 0 };
        to.bytes(MAGIC);
        to.text(name);
        to.number(params.len());
        each!(index in 0, params.len() => { to.param(&params[index]) });
        to.number(uses.len());
        each!(index in 0, uses.len() => { to.used(&uses[index]) });
        to.number(opaque as usize);
        to.workgroup(workgroup);
        to.number(order as usize);
        to.number(preload as usize);
        to.number(short_lengths as usize);
        let words = tuning.to_words();
        each!(index in 0, words.len() => { to.number(words[index]) });
        to.len
    }
}

/// Counts every byte, and stores those that it has room for.
struct Writer<'a> {
    out: &'a mut [u8],
    room: usize,
    len: usize,
}

impl Writer<'_> {
    // Patterns and indexing cost const evaluation far less than calls of slice methods.
    const fn bytes(&mut self, mut bytes: &[u8]) {
        while let [byte, rest @ ..] = bytes {
            if self.len < self.room {
                self.out[self.len] = *byte;
            }
            self.len += 1;
            bytes = rest;
        }
    }

    const fn number(&mut self, value: usize) {
        if self.len < self.room {
            self.out[self.len] = if value < 0x80 { value as u8 } else { value as u8 | 0x80 };
        }
        self.len += 1;
        if value >= 0x80 {
            self.number(value >> 7);
        }
    }

    const fn text(&mut self, text: &str) {
        self.number(text.len());
        self.bytes(text.as_bytes());
    }

    const fn param(&mut self, param: &Param<'_>) {
        let Param { name, shape, hint, short_lengths, same_length } = *param;
        self.text(name);
        self.shape(shape);
        self.number(hint as usize);
        self.number(short_lengths as usize);
        self.number(if let Some(other) = same_length { other + 1 } else { 0 });
    }

    /// The rest of a shape follows from this. Its fingerprint does not, since that also covers
    /// what pointers point to.
    const fn shape(&mut self, shape: &Shape<'_>) {
        self.text(shape.name);
        self.number(shape.size);
        self.number(shape.align);
        self.bytes(&shape.fingerprint.to_le_bytes());
        self.bytes(&[shape.claims.0, shape.flat as u8]);
        self.text(shape.element);
        match shape.kind {
            Kind::Leaf(leaf) => self.tagged(tag::LEAF, leaf as usize),
            Kind::Struct { fields, .. } => self.fields(tag::STRUCT, fields),
            Kind::Enum(parts) => self.fields(tag::ENUM, parts),
            Kind::Array { element, len } => {
                self.tagged(tag::ARRAY, len);
                self.shape(element);
            }
            Kind::Builtin(builtin) => self.tagged(tag::BUILTIN, builtin as usize),
        }
    }

    const fn tagged(&mut self, tag: usize, value: usize) {
        self.number(tag);
        self.number(value);
    }

    const fn fields(&mut self, tag: usize, fields: &[Field<'_>]) {
        self.tagged(tag, fields.len());
        each!(index in 0, fields.len() => {
            let Field { name, shape, offset, public, first_leaf: _ } = fields[index];
            self.text(name);
            self.shape(shape);
            self.number(offset);
            self.number(public as usize);
        });
    }

    const fn used(&mut self, used: &Use<'_>) {
        let Use { param, path, if_memory, untaken } = *used;
        self.number(param);
        self.number(path.len());
        each!(index in 0, path.len() => {
            let (tag, name) = match path[index] {
                Step::Field(name) => (tag::FIELD, name),
                Step::Method(name) => (tag::METHOD, name),
                Step::Index(at) => {
                    self.tagged(tag::INDEX, at);
                    continue;
                }
            };
            self.number(tag);
            self.text(name);
        });
        self.number(if_memory as usize);
        self.number(untaken as usize);
    }

    const fn workgroup(&mut self, workgroup: Workgroup) {
        let Workgroup::Fixed { size, dimensions } = workgroup else { return self.number(0) };
        self.number(dimensions);
        each!(axis in 0, 3 => { self.number(size[axis]) });
    }
}
