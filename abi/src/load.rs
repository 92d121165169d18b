//! Chooses the scalar loads that fetch what is not preloaded.

use crate::units::min;
use crate::{Dwords, Entry, Offset};

/// One scalar load from the kernarg segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Load {
    /// The first byte read.
    pub offset: Offset,
    /// How much is read.
    pub width: Dwords,
    /// The instruction.
    pub mnemonic: &'static str,
}

impl Load {
    /// The offset just past the last byte read.
    pub const fn end(&self) -> Offset {
        Offset(self.offset.0 + self.width.end().0)
    }
}

/// Loads that are issued together and share one wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    /// The first byte that it is there to fetch. Its loads may start earlier.
    pub start: Offset,
    /// The end of those bytes. Its loads may end later.
    pub end: Offset,
    loads: [Load; Self::MAX_LOADS],
    count: usize,
}

impl Block {
    /// A block's results are live together, so a larger one would crowd the body's registers.
    pub const MAX_DWORDS: Dwords = Dwords(32);
    const MAX_LOADS: usize = 2;

    /// Its loads, by offset.
    pub const fn loads(&self) -> &[Load] {
        self.loads.split_at(self.count).0
    }
}

impl Entry {
    /// The first block of the prologue.
    pub const fn first_block(&self) -> Option<Block> {
        self.block_from(self.preloaded().end())
    }

    /// The block that follows `block`.
    pub const fn next_block(&self, block: &Block) -> Option<Block> {
        self.block_from(block.end)
    }

    /// Every block, by offset.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        core::iter::successors(self.first_block(), |block| self.next_block(block))
    }

    /// The number of loads in all blocks.
    pub const fn load_count(&self) -> usize {
        let (mut count, mut next) = (0, self.first_block());
        while let Some(block) = next {
            count += block.count;
            next = self.next_block(&block);
        }
        count
    }

    const fn block_from(&self, start: Offset) -> Option<Block> {
        let (eager_end, lazy_end) = (self.frame.eager_end.0, self.frame.lazy_end.0);
        let region_end = if start.0 < eager_end { eager_end } else { lazy_end };
        if start.0 >= region_end || self.reads_in_place() {
            return None;
        }
        let first = self.load(start.0, region_end);
        let mut block =
            Block { start, end: first.end(), loads: [first; Block::MAX_LOADS], count: 1 };
        while block.end.0 < region_end && block.count < Block::MAX_LOADS {
            let load = self.load(block.end.0, region_end);
            (block.loads[block.count], block.end) = (load, load.end());
            block.count += 1;
        }
        block.end = Offset(min(block.end.0, region_end));
        Some(block)
    }

    /// The narrowest load that covers `start..end`, or else the widest. One that would pass the
    /// segment's end starts earlier instead, so the segment needs no padding.
    const fn load(&self, start: usize, end: usize) -> Load {
        let (choices, size) = (self.target.chip().syntax.loads, self.frame.end.0);
        let mut choice = 0;
        while choices[choice].0.end().0 < end - start
            && choice + 1 < choices.len()
            && choices[choice + 1].0.end().0 <= size
        {
            choice += 1;
        }
        let (width, mnemonic) = choices[choice];
        Load { offset: Offset(min(start, size - width.end().0)), width, mnemonic }
    }
}
