//! Cuts a packed struct into the parameters of an OpenCL kernel.
//!
//! As one struct parameter it would cost a hidden pointer to private memory, and the driver would
//! not know its buffers. So each 8-byte cell that holds anything is a parameter of its own.

use super::PatchKind;
use crate::units::min;
use crate::{Input, LaunchValue, Layout, Leaf, MAX_BYTES, Offset};

pub(super) const CELL_BYTES: usize = 8;
/// The most parameters that come from a packed struct.
pub(super) const MAX_CELLS: usize = MAX_BYTES / CELL_BYTES;

/// The kinds of parameter, in order.
const KINDS: [PatchKind; 8] = {
    use PatchKind::*;
    [WorkgroupMemory, Buffer, Qword, DispatchId, Dword, Image, OutputImage, Sampler]
};

/// What 8 bytes of the struct hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Cell {
    /// Values, in the dwords whose bits are set.
    Values(u8),
    /// Something that the driver has to know.
    Object(PatchKind),
}

/// One parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    /// What it is.
    pub kind: PatchKind,
    /// Where its bytes are in the packed struct, or zero if they are not.
    pub source: usize,
}

/// The OpenCL parameters of a layout. They are in the order of [`PatchKind`], which leaves no
/// padding in a payload, and within each kind hottest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parameters {
    cells: [Cell; MAX_CELLS],
    len: usize,
    has_workgroup_memory: bool,
    has_dispatch_id: bool,
}

impl Parameters {
    /// Cuts `layout`, or as much of it as a kernel can take.
    ///
    /// # Panics
    ///
    /// If a packed struct in `layout = "c"` leaves an image or a sampler unaligned.
    pub const fn of(layout: &Layout<'_>) -> Self {
        let size = min(layout.size(), MAX_BYTES);
        let mut cells = [Cell::Values(0); MAX_CELLS];
        each!(leaf in 0, layout.slots.len() => {
            let slot = &layout.slots[leaf];
            let (Offset(start), Offset(end)) = (slot.offset, slot.end());
            if !slot.is_packed() || start == end || end > size {
                continue;
            }
            let object = match slot.leaf {
                Leaf::Buffer => Some(PatchKind::Buffer),
                Leaf::Image => Some(PatchKind::Image),
                Leaf::OutputImage => Some(PatchKind::OutputImage),
                Leaf::Sampler => Some(PatchKind::Sampler),
                _ => None,
            };
            // A buffer that shares its bytes with another variant's field travels as a number.
            if let (Some(kind), 0, Cell::Values(0)) = (object, start % CELL_BYTES, cells[start / CELL_BYTES]) {
                cells[start / CELL_BYTES] = Cell::Object(kind);
                continue;
            }
            assert!(!slot.leaf.is_for_images(), "an image or a sampler cannot be in a packed struct");
            each!(dword in start / 4, end.div_ceil(4) => {
                cells[dword / 2] = match cells[dword / 2] {
                    Cell::Values(dwords) => Cell::Values(dwords | 1 << (dword % 2)),
                    Cell::Object(_) => Cell::Values(0b11),
                };
            });
        });
        Self {
            cells,
            len: size.div_ceil(CELL_BYTES),
            has_workgroup_memory: layout.has(LaunchValue::WorkgroupMemory),
            has_dispatch_id: layout.frame.inputs.has(Input::DispatchId),
        }
    }

    const fn in_cell(&self, cell: usize) -> Option<Parameter> {
        let (kind, skip) = match self.cells[cell] {
            Cell::Values(0) => return None,
            Cell::Values(0b01) => (PatchKind::Dword, 0),
            Cell::Values(0b10) => (PatchKind::Dword, 4),
            Cell::Values(_) => (PatchKind::Qword, 0),
            Cell::Object(kind) => (kind, 0),
        };
        Some(Parameter { kind, source: cell * CELL_BYTES + skip })
    }

    /// The first parameter of a kind, from a cell on.
    const fn find(&self, kind: PatchKind, first_cell: usize) -> Option<Parameter> {
        let is_wanted = match kind {
            PatchKind::WorkgroupMemory => self.has_workgroup_memory,
            PatchKind::DispatchId => self.has_dispatch_id,
            _ => false,
        };
        if is_wanted && first_cell == 0 {
            return Some(Parameter { kind, source: 0 });
        }
        each!(cell in first_cell, self.len => {
            if let Some(found) = self.in_cell(cell) && found.kind as u8 == kind as u8 {
                return Some(found);
            }
        });
        None
    }

    /// The parameter that follows `previous`, or else the first.
    pub const fn after(&self, previous: Option<Parameter>) -> Option<Parameter> {
        each!(at in 0, KINDS.len() => {
            let first_cell = match previous {
                Some(last) if last.kind as u8 > KINDS[at] as u8 => continue,
                Some(last) if last.kind as u8 == KINDS[at] as u8 => last.source / CELL_BYTES + 1,
                _ => 0,
            };
            if let found @ Some(_) = self.find(KINDS[at], first_cell) {
                return found;
            }
        });
        None
    }

    /// Every parameter, in order.
    pub fn iter(&self) -> impl Iterator<Item = Parameter> {
        core::iter::successors(self.after(None), |&last| self.after(Some(last)))
    }

    /// How many are of one kind.
    pub const fn count(&self, kind: PatchKind) -> usize {
        let (mut count, mut first_cell) = (0, 0);
        while let Some(found) = self.find(kind, first_cell) {
            (count, first_cell) = (count + 1, found.source / CELL_BYTES + 1);
        }
        count
    }

    /// The bytes that they take in a payload.
    pub const fn payload_bytes(&self) -> usize {
        let mut bytes = 0;
        each!(at in 0, KINDS.len() => {
            if let each @ 1.. = KINDS[at].payload_bytes() {
                bytes += each * self.count(KINDS[at]);
            }
        });
        bytes
    }
}
