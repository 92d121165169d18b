//! A type as the planner sees it: a tree whose leaves are the values that travel.

use crate::Builtin;
use crate::text::compare;
use crate::units::{align_up, max, min};
use core::cmp::Ordering;

/// An array of more values than this is one leaf, however it is used.
const MAX_OPEN_LEAVES: usize = 256;

/// What a leaf holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaf {
    /// An integer, a float or a `char`.
    Number,
    /// An integer that is never zero.
    NonZero,
    /// A `bool`, which a ranked layout stores in one bit.
    Bool,
    /// The index of an enum's variant.
    Tag,
    /// A raw pointer.
    Pointer,
    /// The address of a buffer, which is never null.
    Buffer,
    /// The length of a slice.
    Length,
    /// The length of an `Each`, which all of them share.
    EachLength,
    /// A value that travels as its memory image.
    Bytes,
    /// The handle of an image that the kernel reads.
    Image,
    /// The handle of an image that the kernel writes.
    OutputImage,
    /// How an image is sampled.
    Sampler,
}

impl Leaf {
    /// Whether only a target with images can take it.
    pub const fn is_for_images(self) -> bool {
        matches!(self, Self::Image | Self::OutputImage | Self::Sampler)
    }
}

/// How a type opens.
#[derive(Clone, Copy, Debug)]
pub enum Kind<'a> {
    /// It does not.
    Leaf(Leaf),
    /// Into fields, which all hold a value.
    Struct {
        /// In declared order.
        fields: &'a [Field<'a>],
        /// Indices of the fields, sorted by name. If empty, fields are searched in turn.
        by_name: &'a [u16],
    },
    /// Into a tag and then variants, of which one holds a value.
    Enum(&'a [Field<'a>]),
    /// Into `len` elements.
    Array {
        /// The element's type.
        element: &'a Shape<'a>,
        /// The number of elements.
        len: usize,
    },
    /// The launcher does not pass it.
    Builtin(Builtin),
}

/// A field of a struct, or a variant of an enum.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    /// Its name, or its index in a tuple.
    pub name: &'a str,
    /// Its type.
    pub shape: &'a Shape<'a>,
    /// Its offset in the parent's memory.
    pub offset: usize,
    /// Visible everywhere. If it is not, `parent.name` may mean a field behind `Deref`.
    pub public: bool,
    /// The leaves before it in the parent.
    pub first_leaf: usize,
}

impl<'a> Field<'a> {
    /// A field that [`Field::number`] has yet to see.
    pub const fn new(name: &'a str, shape: &'a Shape<'a>, offset: usize, public: bool) -> Self {
        Self { name, shape, offset, public, first_leaf: 0 }
    }

    /// Gives each field its first leaf.
    pub const fn number(fields: &mut [Self]) {
        let mut leaves = 0;
        each!(index in 0, fields.len() => {
            fields[index].first_leaf = leaves;
            leaves += fields[index].shape.leaves;
        });
    }

    /// [`Field::number`] as an expression.
    pub const fn list<const N: usize>(mut fields: [Self; N]) -> [Self; N] {
        Self::number(&mut fields);
        fields
    }
}

/// Who owns the parts of the outputs in a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claims(pub(crate) u8);

impl Claims {
    /// It holds no such output.
    pub const NONE: Self = Self(0);
    /// Each work-item owns a part.
    pub const ITEM: Self = Self(1);
    /// Each workgroup owns a part.
    pub const GROUP: Self = Self(2);
    /// The parts form rows, which follow the grid's.
    pub const PLANAR: Self = Self(4);

    /// These and `other`.
    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether `claim` is among them.
    pub const fn has(self, claim: Self) -> bool {
        self.0 & claim.0 != 0
    }
}

/// The description of an argument's type.
#[derive(Clone, Copy, Debug)]
pub struct Shape<'a> {
    /// The type's name, for reports.
    pub name: &'a str,
    /// The name of a buffer's elements, for reports. Any other type has none.
    pub element: &'a str,
    /// How it opens.
    pub kind: Kind<'a>,
    /// Its size in memory.
    pub size: usize,
    /// Its alignment in memory.
    pub align: usize,
    /// How many leaves it has.
    pub leaves: usize,
    /// Its memory image can be written field by field: it holds no enum and no buffer.
    pub flat: bool,
    /// It is flat and has no padding.
    pub dense: bool,
    /// A leaf that is never zero, in which an `Option` can tell `None`.
    pub niche: Option<usize>,
    /// A hash of every size and offset in it, and in the elements that it points to.
    pub fingerprint: u64,
    /// Who owns the parts of its outputs.
    pub claims: Claims,
    pub(crate) points: bool,
    /// It holds an image or a sampler.
    pub(crate) images: bool,
    pub(crate) c_size: usize,
    pub(crate) c_align: usize,
    /// Its memory image is also its C layout.
    pub(crate) c_image: bool,
}

pub(crate) const fn mix(hash: u64, value: u64) -> u64 {
    let product = (hash ^ value) as u128 * 0x9e37_79b9_7f4a_7c15 + 1;
    product as u64 ^ (product >> 64) as u64
}

const BUFFER: Field<'_> = Field::new("ptr", &Shape::leaf::<u64>("buffer", Leaf::Buffer), 0, false);

const fn buffer_and(length: &'static Shape<'static>) -> [Field<'static>; 2] {
    Field::list([BUFFER, Field::new("len", length, 8, false)])
}

impl<'a> Shape<'a> {
    /// A type with nothing in it.
    pub const UNIT: &'static Shape<'static> = &Shape::structure("()", 0, 1, &[], &[]);

    const fn new(name: &'a str, kind: Kind<'a>, size: usize, align: usize) -> Self {
        Self {
            name,
            element: "",
            kind,
            size,
            align,
            leaves: 0,
            flat: true,
            dense: true,
            niche: None,
            fingerprint: mix(mix(0, size as u64), align as u64),
            claims: Claims::NONE,
            points: false,
            images: false,
            c_size: size,
            c_align: align,
            c_image: true,
        }
    }

    /// One value, with the size and alignment of `T`.
    pub const fn leaf<T>(name: &'a str, leaf: Leaf) -> Self {
        let shape = Self::new(name, Kind::Leaf(leaf), size_of::<T>(), align_of::<T>());
        let flat = !matches!(leaf, Leaf::Buffer | Leaf::Length | Leaf::EachLength)
            && !leaf.is_for_images();
        Self {
            leaves: 1,
            flat,
            dense: flat,
            niche: if matches!(leaf, Leaf::NonZero | Leaf::Buffer) { Some(0) } else { None },
            fingerprint: mix_name(mix(shape.fingerprint, leaf as u64), name),
            points: matches!(leaf, Leaf::Pointer | Leaf::Buffer),
            images: leaf.is_for_images(),
            ..shape
        }
    }

    /// A raw pointer to `T`.
    pub const fn pointer<T>(name: &'a str) -> Self {
        Self::leaf::<u64>(name, Leaf::Pointer).pointing_to(&Self::leaf::<T>("", Leaf::Bytes))
    }

    /// A buffer and its length.
    pub const fn slice(element: &Shape<'a>) -> Self {
        const FIELDS: &[Field<'_>] = &buffer_and(&Shape::leaf::<u64>("length", Leaf::Length));
        Self::structure("slice", 16, 8, FIELDS, &[]).pointing_to(element)
    }

    /// A buffer with one element for each work-item.
    pub const fn each(element: &Shape<'a>) -> Self {
        Self::output("Each", Self::EACH_FIELDS, element, Claims::ITEM)
    }

    /// The first fields of every output: its buffer, and the number of its parts.
    pub const EACH_FIELDS: &'static [Field<'static>; 2] =
        &buffer_and(&Shape::leaf::<u64>("length", Leaf::EachLength));

    /// A buffer that is cut into parts. Its numbered `fields` start with [`Shape::EACH_FIELDS`].
    pub const fn output(
        name: &'a str,
        fields: &'a [Field<'a>],
        element: &Shape<'a>,
        claims: Claims,
    ) -> Self {
        let last = fields[fields.len() - 1];
        let size = align_up(last.offset + last.shape.size, 8);
        Self { claims, ..Self::structure(name, size, 8, fields, &[]).pointing_to(element) }
    }

    const fn pointing_to(self, element: &Shape<'a>) -> Self {
        Self {
            element: element.name,
            fingerprint: mix(self.fingerprint, element.fingerprint),
            ..self
        }
    }

    /// The same under another name, as for a slice that is written to.
    pub const fn named(self, name: &'a str) -> Self {
        Self { name, ..self }
    }

    /// Whether it is a slice or an output, whose first field is its buffer's address.
    pub const fn is_buffer(&self) -> bool {
        matches!(self.kind, Kind::Struct { fields: [first, ..], .. } if matches!(first.shape.kind, Kind::Leaf(Leaf::Buffer)))
    }

    /// A built-in parameter.
    pub const fn builtin(builtin: Builtin) -> Self {
        Self::new("built-in", Kind::Builtin(builtin), 0, 1)
    }

    /// A built-in that stands for workgroup memory, or for each element of it.
    pub const fn block(builtin: Builtin, size: usize, align: usize) -> Self {
        Self::new("built-in", Kind::Builtin(builtin), size, align)
    }

    /// A struct or tuple of numbered `fields`.
    pub const fn structure(
        name: &'a str,
        size: usize,
        align: usize,
        fields: &'a [Field<'a>],
        by_name: &'a [u16],
    ) -> Self {
        Self::new(name, Kind::Struct { fields, by_name }, size, align).holding(fields)
    }

    /// An enum: its tag, then a struct for each variant, all numbered.
    pub const fn variants(
        name: &'a str,
        size: usize,
        align: usize,
        parts: &'a [Field<'a>],
    ) -> Self {
        let mut shape = Self::new(name, Kind::Enum(parts), size, align);
        each!(index in 0, parts.len() => {
            shape.c_align = max(shape.c_align, parts[index].shape.c_align);
        });
        Self { flat: false, dense: false, niche: None, c_image: false, ..shape.holding(parts) }
    }

    const fn holding(mut self, fields: &[Field<'_>]) -> Self {
        let (mut c_end, mut payload) = (0, 0);
        each!(index in 0, fields.len() => {
            let Field { name, shape, offset, first_leaf, .. } = fields[index];
            assert!(first_leaf == self.leaves, "fields must be numbered");
            if let (None, Some(niche)) = (self.niche, shape.niche) {
                self.niche = Some(first_leaf + niche);
            }
            let c_offset = self.c_offset(c_end, shape);
            c_end = c_offset + shape.c_size;
            payload += shape.size;
            self.leaves += shape.leaves;
            self.flat &= shape.flat;
            self.dense &= shape.dense;
            self.points |= shape.points;
            self.images |= shape.images;
            self.claims = self.claims.and(shape.claims);
            self.c_image &= shape.c_image && c_offset == offset;
            self.fingerprint =
                mix_name(mix(mix(self.fingerprint, shape.fingerprint), offset as u64), name);
        });
        self.c_size = align_up(c_end, self.c_align);
        self.c_image &= self.c_size == self.size;
        self.dense &= payload == self.size;
        self
    }

    /// Where C puts a field after `end` bytes of this struct. Packing caps its alignment.
    pub(crate) const fn c_offset(&self, end: usize, field: &Shape<'_>) -> usize {
        align_up(end, min(field.c_align, self.c_align))
    }

    /// An array.
    pub const fn array(element: &'a Shape<'a>, len: usize) -> Self {
        let mut shape = Self {
            name: "array",
            element: "",
            kind: Kind::Array { element, len },
            size: element.size * len,
            leaves: element.leaves * len,
            niche: None,
            fingerprint: mix(element.fingerprint, len as u64),
            c_size: element.c_size * len,
            ..*element
        };
        if shape.flat && shape.leaves > MAX_OPEN_LEAVES {
            (shape.leaves, shape.c_size, shape.c_image) = (1, shape.size, true);
        }
        shape
    }

    /// Says whether the type has a lifetime. Its host form is then another type, so it has no one
    /// memory image.
    pub const fn borrowing(self, borrows: bool) -> Self {
        Self { flat: self.flat && !borrows, dense: self.dense && !borrows, ..self }
    }

    /// How many of an enum's leaves come before those of a variant.
    pub const fn first_leaf_of_variant(&self, variant: usize) -> usize {
        let Kind::Enum(parts) = self.kind else { panic!("only an enum has variants") };
        parts[1 + variant].first_leaf
    }

    /// Whether this is an array that is too long to open into elements.
    pub const fn is_long_array(&self) -> bool {
        matches!(self.kind, Kind::Array { element, len } if element.leaves * len != self.leaves)
    }

    /// The field of a struct that has this name.
    pub(crate) const fn field(&self, name: &str) -> Option<&'a Field<'a>> {
        let Kind::Struct { fields, by_name } = self.kind else { return None };
        if by_name.is_empty() {
            each!(index in 0, fields.len() => {
                if crate::same_text(fields[index].name, name) {
                    return Some(&fields[index]);
                }
            });
        }
        let (mut low, mut high) = (0, by_name.len());
        while low < high {
            let middle = (low + high) / 2;
            let field = &fields[by_name[middle] as usize];
            match compare(field.name, name) {
                Ordering::Equal => return Some(field),
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
            }
        }
        None
    }
}

const fn mix_name(mut hash: u64, name: &str) -> u64 {
    let mut rest = name.as_bytes();
    while let [byte, tail @ ..] = rest {
        hash = (hash as u128 * 0x100_0000_01b3) as u64 ^ *byte as u64;
        rest = tail;
    }
    hash
}
