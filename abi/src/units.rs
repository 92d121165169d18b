//! Quantities that are easy to confuse, as distinct types.

/// A distance in bytes from the start of the kernarg segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Offset(pub usize);

/// A count of 32-bit words, which is also a count of scalar registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dwords(pub usize);

/// A scalar register, by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sgpr(pub usize);

impl Offset {
    /// The dwords needed to reach this offset.
    pub const fn dwords(self) -> Dwords {
        Dwords(self.0.div_ceil(4))
    }
}

impl Dwords {
    /// The offset at which this many dwords end.
    pub const fn end(self) -> Offset {
        Offset(self.0 * 4)
    }
}

pub(crate) const fn min(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

pub(crate) const fn max(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

/// `align` is a power of two. Const evaluation runs this much faster than `next_multiple_of`.
pub(crate) const fn align_up(value: usize, align: usize) -> usize {
    (value + align - 1) & !(align - 1)
}
