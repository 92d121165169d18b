//! Allocations, and the commands that fill them.

use crate::codes::{self, Outcome};
use crate::streams::Command;
use crate::{Driver, devices};
use std::alloc::{self, Layout};

/// What new memory, and an argument byte that was not copied, holds.
pub(crate) const JUNK: u8 = 0xcd;

pub(crate) struct Block {
    layout: Layout,
    /// Pinned memory has none.
    device: Option<usize>,
}

impl Driver {
    pub(crate) fn allocate(&mut self, device: Option<usize>, bytes: usize) -> Outcome<usize> {
        self.expect_no_capture("an allocation");
        codes::require(bytes > 0)?;
        let here = self.blocks.values().filter(|block| block.device == device);
        if bytes > devices::MEMORY - here.map(|block| block.layout.size()).sum::<usize>() {
            return Err(codes::OUT_OF_MEMORY);
        }
        let layout = Layout::from_size_align(bytes, 256).unwrap();
        // SAFETY: the size is above zero, and small.
        let start = unsafe {
            let start = alloc::alloc(layout);
            start.write_bytes(JUNK, bytes);
            start.expose_provenance()
        };
        self.blocks.insert(start, Block { layout, device });
        Ok(start)
    }

    pub(crate) fn free(&mut self, device: Option<usize>, start: usize) -> Outcome {
        self.expect_no_capture("a free");
        let block = self.blocks.remove(&start).expect("freeing what is not allocated");
        assert_eq!(block.device, device, "freeing another kind of memory");
        let range = start..start + block.layout.size();
        let mut used = self.queued().flat_map(Command::addresses);
        assert!(!used.any(|at| range.contains(&at)), "freeing memory that a queued command uses");
        // SAFETY: `allocate` made it with this layout.
        unsafe { alloc::dealloc(start as *mut u8, block.layout) };
        Ok(())
    }

    /// The block that holds a range.
    pub(crate) fn block(&self, start: usize, bytes: usize) -> Option<&Block> {
        let (base, block) = self.blocks.range(..=start).next_back()?;
        (start + bytes <= base + block.layout.size()).then_some(block)
    }

    /// A range on the device is within one block. One on the host is in no device's.
    fn check_range(&self, (start, on_device): (usize, bool), bytes: usize) {
        match self.block(start, bytes) {
            Some(block) => assert!(on_device || block.device.is_none(), "not a host address"),
            None => assert!(!on_device, "not a range of device memory"),
        }
    }

    /// Each side is an address, and whether the call takes it for a device's.
    pub(crate) fn copy(
        &mut self,
        stream: (usize, usize),
        [to, from]: [(usize, bool); 2],
        bytes: usize,
    ) -> Outcome {
        [to, from].into_iter().for_each(|side| self.check_range(side, bytes));
        self.enqueue(stream, Command::Copy { to: to.0, from: from.0, bytes })
    }

    pub(crate) fn fill(
        &mut self,
        stream: (usize, usize),
        at: usize,
        value: u8,
        bytes: usize,
    ) -> Outcome {
        self.check_range((at, true), bytes);
        self.enqueue(stream, Command::Fill { at, value, bytes })
    }
}
