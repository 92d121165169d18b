//! Signatures from values that are known only at run time.

use crate::units::align_up;
use crate::{Field, Layout, Leaf, Param, Shape, Signature, Slot};
use alloc::vec::Vec;
use bumpalo::Bump;

/// Owns what a [`Signature`] and its [`Layout`] borrow.
///
/// ```
/// use kernarg_abi::{Arena, Shape};
///
/// let arena = Arena::new();
/// let float = arena.number::<f32>();
/// let strides = arena.structure("Strides", [("row", arena.number::<u32>()), ("scale", float)]);
/// let params = [("x", arena.keep(Shape::slice(float))), ("strides", strides)];
/// assert_eq!(arena.plan(arena.signature("scale", params)).size(), 24);
/// ```
#[derive(Debug, Default)]
pub struct Arena(Bump);

impl Arena {
    /// An empty arena.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps a value, such as a [`Shape`], for as long as the arena lives.
    pub fn keep<T: Copy>(&self, value: T) -> &T {
        self.0.alloc(value)
    }

    /// Keeps a list, such as a signature's parameters or uses.
    pub fn list<T: Copy>(&self, items: impl IntoIterator<Item = T>) -> &[T] {
        self.0.alloc_slice_copy(&items.into_iter().collect::<Vec<_>>())
    }

    /// Keeps a name.
    pub fn text(&self, text: &str) -> &str {
        self.0.alloc_str(text)
    }

    /// An integer or a float.
    pub fn number<T>(&self) -> &Shape<'_> {
        let path = core::any::type_name::<T>();
        self.keep(Shape::leaf::<T>(path.rsplit("::").next().unwrap_or(path), Leaf::Number))
    }

    /// A struct that lies in memory as it would in C.
    pub fn structure<'a>(
        &'a self,
        name: &str,
        fields: impl IntoIterator<Item = (impl AsRef<str>, &'a Shape<'a>)>,
    ) -> &'a Shape<'a> {
        let (mut end, mut align) = (0, 1);
        let fields = self.fields(fields.into_iter().map(|(name, shape)| {
            let offset = align_up(end, shape.align);
            (end, align) = (offset + shape.size, shape.align.max(align));
            Field::new(self.text(name.as_ref()), shape, offset, true)
        }));
        let (name, size) = (self.text(name), align_up(end, align));
        self.keep(Shape::structure(name, size, align, fields, self.by_name(fields)))
    }

    /// [`Signature::new`] with these parameters. Change its options with `Signature { .., ..it }`.
    pub fn signature<'a>(
        &'a self,
        name: &str,
        params: impl IntoIterator<Item = (impl AsRef<str>, &'a Shape<'a>)>,
    ) -> Signature<'a> {
        let params =
            params.into_iter().map(|(name, shape)| Param::new(self.text(name.as_ref()), shape));
        Signature::new(self.text(name), self.list(params))
    }

    /// Plans a signature.
    pub fn plan<'a>(&'a self, signature: Signature<'a>) -> Layout<'a> {
        let room = self.0.alloc_slice_fill_copy(signature.room(), Slot::EMPTY);
        Layout::plan(self.keep(signature), room)
    }

    pub(crate) fn fields<'a>(
        &'a self,
        fields: impl IntoIterator<Item = Field<'a>>,
    ) -> &'a [Field<'a>] {
        let mut fields: Vec<_> = fields.into_iter().collect();
        Field::number(&mut fields);
        self.list(fields)
    }

    /// The index that a struct's fields are searched by. It is empty if there are too many.
    pub(crate) fn by_name(&self, fields: &[Field<'_>]) -> &[u16] {
        let mut order: Vec<_> = (0..u16::try_from(fields.len()).unwrap_or(0)).collect();
        order.sort_by_key(|&index| fields[usize::from(index)].name);
        self.list(order)
    }
}
