//! The list by which a driver fills a payload.

use super::parameters::{CELL_BYTES, MAX_CELLS};
use crate::Slot;
use crate::registers::Range;

/// What a patch puts in a payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PatchKind {
    /// The header's three offsets of the global id.
    GlobalOffset,
    /// The header's three sizes of a workgroup.
    LocalSize,
    /// The address of the workgroup memory whose size the launch sets.
    WorkgroupMemory,
    /// The address of a buffer.
    Buffer,
    /// 8 bytes of the packed struct.
    Qword,
    /// The launch's number.
    DispatchId,
    /// 4 bytes of the packed struct.
    Dword,
    /// An image to read.
    Image,
    /// An image to write.
    OutputImage,
    /// A sampler.
    Sampler,
}

impl PatchKind {
    /// Whether it stands for bytes of the packed struct.
    pub const fn is_from_struct(self) -> bool {
        !matches!(
            self,
            Self::GlobalOffset | Self::LocalSize | Self::WorkgroupMemory | Self::DispatchId
        )
    }

    /// The bytes that it takes in a payload. An image or a sampler has only an index in a table.
    pub const fn payload_bytes(self) -> usize {
        match self {
            Self::GlobalOffset | Self::LocalSize => 12,
            Self::WorkgroupMemory | Self::Buffer | Self::Qword | Self::DispatchId => 8,
            Self::Dword => 4,
            Self::Image | Self::OutputImage | Self::Sampler => 0,
        }
    }
}

/// One entry of a patch list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Patch {
    /// What it holds.
    pub kind: PatchKind,
    /// The parameter's index, as `clSetKernelArg` takes it. In the header it is zero.
    pub index: usize,
    /// Where its bytes are in the payload, or zero if it has none.
    pub offset: usize,
    /// Where a parameter's bytes are in the packed struct, or zero if they are not.
    pub source: usize,
    /// Its index in the binding table, or a sampler's in the table of those.
    pub binding: Option<usize>,
    /// Its registers, if it has bytes and the file has room for them.
    pub registers: Option<Range>,
}

/// The patches of a payload, sorted by kind and then by index.
#[derive(Clone, Copy, Debug)]
pub struct PatchList {
    patches: [Patch; MAX_CELLS + 4],
    len: usize,
}

impl PatchList {
    pub(super) const EMPTY: Self = {
        let kind = PatchKind::GlobalOffset;
        let blank = Patch { kind, index: 0, offset: 0, source: 0, binding: None, registers: None };
        Self { patches: [blank; _], len: 0 }
    };

    pub(super) const fn push(&mut self, patch: Patch) {
        self.patches[self.len] = patch;
        self.len += 1;
    }

    /// Every patch, in order.
    pub const fn as_slice(&self) -> &[Patch] {
        self.patches.split_at(self.len).0
    }

    /// Finds a patch, by binary search.
    pub const fn find(&self, kind: PatchKind, index: usize) -> Option<&Patch> {
        let at = self.count_below(kind, index);
        if at < self.len
            && self.patches[at].kind as u8 == kind as u8
            && self.patches[at].index == index
        {
            Some(&self.patches[at])
        } else {
            None
        }
    }

    /// The patch that holds the first byte of one of the layout's slots.
    pub const fn holding(&self, slot: &Slot) -> Option<&Patch> {
        if !slot.is_packed() || slot.size == 0 {
            return None;
        }
        each!(at in 0, self.len => {
            if self.patches[at].kind.is_from_struct() && self.patches[at].source / CELL_BYTES == slot.offset.0 / CELL_BYTES {
                return Some(&self.patches[at]);
            }
        });
        None
    }

    /// How many patches sort before this one.
    pub(super) const fn count_below(&self, kind: PatchKind, index: usize) -> usize {
        let (mut low, mut high) = (0, self.len);
        while low < high {
            let middle = low.midpoint(high);
            let (theirs, ours) = (self.patches[middle].kind as u8, kind as u8);
            if theirs < ours || theirs == ours && self.patches[middle].index < index {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }
}
