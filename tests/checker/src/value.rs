//! Symbolic values: for each bit, where it came from.

use std::fmt;
use std::ops::Not;

/// A value that the hardware gives a wave. The number is an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Id {
    /// The work-item's position in its workgroup.
    Local(usize),
    /// The workgroup's position in the grid, or in a launch with clusters the cluster's.
    Workgroup(usize),
    /// The launch's number in its queue.
    Dispatch,
    /// The address of the dispatch packet.
    DispatchPointer,
    /// The address of the queue.
    QueuePointer,
    /// The address of the kernarg segment.
    SegmentPointer,
}

/// What an address is measured from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Base {
    Segment,
    Packet,
    /// The pointer at this offset in the segment.
    Argument(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Segment,
    Packet,
    Id(Id),
    /// A base plus an offset that is not zero.
    Address(Base, i32),
    /// The carry out of the low half when an address moves from one offset to another.
    Carry(Base, i32, i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bit {
    Constant(bool),
    Of {
        source: Source,
        index: u32,
        inverted: bool,
    },
    Unknown,
    /// Unknown, and perhaps computed from the segment's address.
    Indexed,
}

pub(crate) const ZERO: Bit = Bit::Constant(false);
pub(crate) const ONE: Bit = Bit::Constant(true);

impl Not for Bit {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Constant(set) => Self::Constant(!set),
            Self::Of { source, index, inverted } => Self::Of { source, index, inverted: !inverted },
            unknown => unknown,
        }
    }
}

impl Bit {
    pub fn is_known(self) -> bool {
        !matches!(self, Self::Unknown | Self::Indexed)
    }

    pub fn points_into_segment(self) -> bool {
        use Source::{Address, Id as Given};
        matches!(
            self,
            Self::Indexed
                | Self::Of { source: Given(Id::SegmentPointer) | Address(Base::Segment, _), .. }
        )
    }

    /// `if self { yes } else { no }`, from which all other logic is made.
    pub fn select(self, yes: Self, no: Self) -> Self {
        match (self, yes, no) {
            (ONE, ..) => yes,
            (ZERO, ..) => no,
            (_, ONE, ZERO) => self,
            (_, ZERO, ONE) => !self,
            _ if self.is_known() && yes == self => self.select(ONE, no),
            _ if self.is_known() && no == self => self.select(yes, ZERO),
            _ => yes.join(no),
        }
    }

    pub fn or(self, other: Self) -> Self {
        self.select(ONE, other)
    }

    pub fn xor(self, other: Self) -> Self {
        self.select(!other, other)
    }

    /// What is known of a bit that is one of two.
    pub fn join(self, other: Self) -> Self {
        if self == other {
            self
        } else if self.points_into_segment() || other.points_into_segment() {
            Self::Indexed
        } else {
            Self::Unknown
        }
    }
}

/// A run of bits, lowest first, each traced to where it came from.
#[derive(Clone, PartialEq, Eq)]
pub struct Value(pub(crate) Vec<Bit>);

impl Value {
    /// The `size` bytes that the host packed at `offset`.
    pub fn bytes(offset: usize, size: usize) -> Self {
        Self::of(Source::Segment, 8 * offset, 8 * size)
    }

    /// One bit of the byte that the host packed at `offset`.
    pub fn bit(offset: usize, bit: u8) -> Self {
        Self::of(Source::Segment, 8 * offset + usize::from(bit), 1)
    }

    /// The `size` bytes at `offset` in the dispatch packet.
    pub fn packet(offset: usize, size: usize) -> Self {
        Self::of(Source::Packet, 8 * offset, 8 * size)
    }

    /// A number of 64 bits.
    pub fn constant(number: u64) -> Self {
        Self((0..64).map(|bit| Bit::Constant(number >> bit & 1 == 1)).collect())
    }

    /// This value cut to `bits` bits, or filled with zeros.
    pub fn zero_extended(mut self, bits: usize) -> Self {
        self.0.resize(bits, ZERO);
        self
    }

    /// This value cut to `bits` bits, or filled with its highest.
    pub fn sign_extended(mut self, bits: usize) -> Self {
        self.0.resize(bits, self.0.last().copied().unwrap_or(ZERO));
        self
    }

    /// The number of bits.
    pub fn width(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn of(source: Source, first: usize, bits: usize) -> Self {
        let bit = |index| Bit::Of { source, index: index as u32, inverted: false };
        Self((first..first + bits).map(bit).collect())
    }

    pub(crate) fn repeat(bit: Bit, bits: usize) -> Self {
        Self(vec![bit; bits])
    }

    pub(crate) fn extended(self, signed: bool, bits: usize) -> Self {
        if signed { self.sign_extended(bits) } else { self.zero_extended(bits) }
    }

    /// Bits past the end are zero.
    pub(crate) fn field(&self, first: usize, bits: usize) -> Self {
        Self(self.0.iter().skip(first).take(bits).copied().collect()).zero_extended(bits)
    }

    pub(crate) fn with_field(mut self, first: usize, field: &Self) -> Self {
        self.0[first..][..field.width()].copy_from_slice(&field.0);
        self
    }

    pub(crate) fn then(mut self, higher: &Self) -> Self {
        self.0.extend_from_slice(&higher.0);
        self
    }

    pub(crate) fn zip(&self, other: &Self, combine: impl Fn(Bit, Bit) -> Bit) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(&a, &b)| combine(a, b)).collect())
    }

    pub(crate) fn number(&self) -> Option<u64> {
        self.0.iter().rev().try_fold(0, |number, bit| match bit {
            Bit::Constant(set) => Some(number << 1 | u64::from(*set)),
            _ => None,
        })
    }

    pub(crate) fn points_into_segment(&self) -> bool {
        self.0.iter().any(|bit| bit.points_into_segment())
    }

    /// The source and first index, if these are consecutive bits of one source.
    pub(crate) fn origin(&self) -> Option<(Source, u32)> {
        let &Bit::Of { source, index, .. } = self.0.first()? else { return None };
        (*self == Self::of(source, index as usize, self.width())).then_some((source, index))
    }

    pub(crate) fn address(base: Base, offset: i32) -> Self {
        match (base, offset) {
            (Base::Segment, 0) => Self::of(Source::Id(Id::SegmentPointer), 0, 64),
            (Base::Packet, 0) => Self::of(Source::Id(Id::DispatchPointer), 0, 64),
            (Base::Argument(at), 0) => Self::bytes(at as usize, 8),
            _ => Self::of(Source::Address(base, offset), 0, 64),
        }
    }

    /// The address of which these are the low bits, or all.
    pub(crate) fn as_address(&self) -> Option<(Base, i32)> {
        match self.origin()? {
            (Source::Id(Id::SegmentPointer), 0) => Some((Base::Segment, 0)),
            (Source::Id(Id::DispatchPointer), 0) => Some((Base::Packet, 0)),
            (Source::Address(base, offset), 0) => Some((base, offset)),
            (Source::Segment, index) if index % 8 == 0 => Some((Base::Argument(index / 8), 0)),
            _ => None,
        }
    }
}

/// Names each run of bits, as in `[8 × Segment from byte 4 bit 0, 24 × 0]`.
impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let continues = |a: &Bit, b: &Bit| a == b || Self(vec![*a, *b]).origin().is_some();
        let mut list = f.debug_list();
        for run in self.0.chunk_by(continues) {
            let what = match run[0] {
                Bit::Constant(set) => u8::from(set).to_string(),
                Bit::Of { source, index, inverted } => {
                    let not = if inverted { "not " } else { "" };
                    format!("{not}{source:?} from byte {} bit {}", index / 8, index % 8)
                }
                Bit::Unknown | Bit::Indexed => "unknown".to_owned(),
            };
            list.entry(&format_args!("{} × {what}", run.len()));
        }
        list.finish()
    }
}
