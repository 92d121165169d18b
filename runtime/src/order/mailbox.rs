//! Host memory through which a kernel reports, without costing it an argument.

use crate::Result;
use crate::code::Built;
use crate::record::KernelRecord;
use std::alloc::Layout;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

/// One thing that kernels can report.
#[derive(Debug)]
pub(crate) struct Topic {
    /// The end of the name of the module global that holds the mailbox's address.
    pub name: &'static str,
    pub layout: Layout,
    /// Whether a kernel's code has that global.
    is_in: fn(&Built) -> bool,
    /// Acts on a mailbox whose first word is not zero, and makes that word zero.
    drain: fn(&KernelRecord, &[AtomicU32]) -> Result<()>,
}

#[repr(C, align(16))]
struct FaultRecord([u32; 4]);

static TOPICS: [Topic; 1] = [Topic {
    name: "fault",
    layout: Layout::new::<FaultRecord>(),
    is_in: |built| !built.faults.is_empty(),
    drain: |kernel, words| {
        let [x, y, z] = [1, 2, 3].map(|index| words[index].load(SeqCst));
        Err(kernel.fault([words[0].swap(0, SeqCst), x, y, z]))
    },
}];

#[derive(Debug)]
pub(crate) struct Mailbox {
    topic: &'static Topic,
    kernel: &'static KernelRecord,
    words: &'static [AtomicU32],
}

impl Mailbox {
    /// What this code reports.
    pub fn topics(built: &Built) -> impl Iterator<Item = &'static Topic> {
        TOPICS.iter().filter(|topic| (topic.is_in)(built))
    }

    /// # Safety
    ///
    /// `memory` has the topic's layout, is the mailbox's alone, and is never freed.
    pub unsafe fn new(
        topic: &'static Topic,
        kernel: &'static KernelRecord,
        memory: NonNull<u8>,
    ) -> Self {
        // SAFETY: the caller vouches for the memory.
        let words = unsafe {
            memory.write_bytes(0, topic.layout.size());
            std::slice::from_raw_parts(memory.as_ptr().cast(), topic.layout.size() / 4)
        };
        Self { topic, kernel, words }
    }

    pub(super) fn has_mail(&self) -> bool {
        self.words[0].load(SeqCst) != 0
    }

    pub(super) fn drain(&self) -> Result<()> {
        if self.has_mail() { (self.topic.drain)(self.kernel, self.words) } else { Ok(()) }
    }
}
