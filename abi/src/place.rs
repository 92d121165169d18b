//! Gives ranked leaves their offsets.
//!
//! Each leaf, hottest first, takes the lowest free bytes that suit its alignment. Small values so
//! fill what larger ones leave, which fills every preload window at once with the hottest values
//! that fit it.

use crate::layout::Draft;
use crate::units::{align_up, max};
use crate::{Hint, Input, Leaf, Offset, Slot, State};

/// The preload windows of gfx90a, gfx942 and gfx1250, in bytes.
const WINDOWS: [usize; 3] = [40, 56, 120];
/// The widest load, in bytes.
const LOAD_BYTES: usize = 64;
/// Sizes are mostly powers of two, which leave at most three gaps. Further ones stay padding.
const MAX_GAPS: usize = 8;

#[derive(Clone, Copy)]
enum Region {
    Eager,
    Lazy,
    InPlace,
}

/// The free bytes of a region.
struct Space {
    gaps: [(usize, usize); MAX_GAPS],
    gap_count: usize,
    end: usize,
    /// The leaf that owns the byte into which bools are being packed, and its next free bit.
    bits: Option<(usize, u8)>,
}

impl Space {
    const fn from(start: usize) -> Self {
        Self { gaps: [(0, 0); MAX_GAPS], gap_count: 0, end: start, bits: None }
    }

    const fn take(&mut self, size: usize, align: usize) -> Offset {
        let (mut best, mut offset) = (None, align_up(self.end, align));
        each!(index in 0, self.gap_count => {
            let start = align_up(self.gaps[index].0, align);
            if start + size <= self.gaps[index].1 && start < offset {
                (best, offset) = (Some(index), start);
            }
        });
        if let Some(index) = best {
            let (start, end) = self.gaps[index];
            self.gap_count -= 1;
            self.gaps[index] = self.gaps[self.gap_count];
            self.leave(start, offset);
            self.leave(offset + size, end);
        } else {
            self.leave(self.end, offset);
            self.end = offset + size;
        }
        Offset(offset)
    }

    const fn leave(&mut self, start: usize, end: usize) {
        if start < end && self.gap_count < MAX_GAPS {
            self.gaps[self.gap_count] = (start, end);
            self.gap_count += 1;
        }
    }
}

impl Draft<'_> {
    /// Returns the ends of the three regions.
    pub const fn place_by_rank(&mut self) -> [Offset; 3] {
        let eager = self.fill(Region::Eager, 0);
        let eager_end = align_up(self.close_last_tier(&eager), 4);
        let lazy_end = align_up(self.fill(Region::Lazy, eager_end).end, 4);
        let end = align_up(self.fill(Region::InPlace, lazy_end).end, 4);
        [Offset(eager_end), Offset(lazy_end), Offset(end)]
    }

    const fn fill(&mut self, region: Region, start: usize) -> Space {
        let mut space = Space::from(start);
        let mut next = self.first_ranked;
        while next != Self::END {
            let (leaf, hint) = (self.leader(next), self.slots[next].hint);
            next = self.slots[next].next;
            let slot = &self.slots[leaf];
            if slot.placed {
                continue;
            }
            let belongs = match (region, hint) {
                (Region::InPlace, _) | (Region::Eager, Hint::Preload) => true,
                (Region::Eager, Hint::Lazy) => false,
                _ => slot.size <= LOAD_BYTES,
            };
            if belongs {
                self.place(leaf, &mut space);
            }
        }
        space
    }

    const fn place(&mut self, leaf: usize, space: &mut Space) {
        let slot = &mut self.slots[leaf];
        slot.placed = true;
        if matches!(slot.leaf, Leaf::Bool) {
            let (owner, bit) = match space.bits {
                Some((owner, bit @ ..8)) => (owner, bit),
                _ => (leaf, 0),
            };
            (slot.leader, slot.bit, space.bits) = (owner, Some(bit), Some((owner, bit + 1)));
            if owner != leaf {
                return;
            }
        }
        slot.offset = space.take(slot.size, slot.align as usize);
    }

    /// Sorts what follows the last full window by alignment, so that its padding vanishes. That
    /// moves nothing out of a window. Returns the new end.
    const fn close_last_tier(&mut self, space: &Space) -> usize {
        let inputs = self.inputs;
        let windows_shrink = inputs.has(Input::DispatchPtr)
            || inputs.has(Input::QueuePtr)
            || inputs.has(Input::DispatchId);
        if space.gap_count == 0 || windows_shrink {
            return space.end;
        }
        let tier = last_tier(space.end);
        let mut end = tier;
        each!(leaf in 0, self.slots.len() => {
            let slot = &self.slots[leaf];
            if owns_bytes(slot, leaf) && slot.offset.0 < tier {
                end = max(end, slot.end().0);
            }
        });
        // An array that straddles the window's edge may end where no sorted run can start.
        if end != tier {
            return space.end;
        }
        let mut align = 8;
        while align > 0 {
            each!(leaf in 0, self.slots.len() => {
                let slot = &mut self.slots[leaf];
                if slot.align == align && slot.offset.0 >= tier && owns_bytes(slot, leaf) {
                    slot.offset = Offset(end);
                    end += slot.size;
                }
            });
            align /= 2;
        }
        end
    }
}

const fn owns_bytes(slot: &Slot, leaf: usize) -> bool {
    slot.placed && slot.leader == leaf && matches!(slot.state, State::Stored)
}

/// The start of the window, or past the windows of the load, in which `end` falls.
const fn last_tier(end: usize) -> usize {
    let mut start = 0;
    each!(index in 0, WINDOWS.len() => {
        if end <= WINDOWS[index] {
            return start;
        }
        start = WINDOWS[index];
    });
    start + (end - start - 1) / LOAD_BYTES * LOAD_BYTES
}
