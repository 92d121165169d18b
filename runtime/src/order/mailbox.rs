//! Host memory through which a kernel reports, without costing it an argument.

use crate::Result;
use crate::print::{self, Ring};
use crate::record::KernelRecord;
use std::alloc::Layout;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

/// One thing that kernels can report.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Topic {
    Fault,
    Print,
}

impl Topic {
    pub const ALL: [Self; 2] = [Self::Fault, Self::Print];

    /// The end of the name of the module global that holds the mailbox's address.
    pub fn name(self) -> &'static str {
        ["fault", "print"][self as usize]
    }

    /// What an object can report, with the names of its globals. To ask HIP for one that is missing
    /// would leave an error for the thread's other libraries to find.
    pub fn of(prefix: &str, object: &[u8]) -> impl Iterator<Item = (Self, String)> {
        let named = Self::ALL.map(|topic| (topic, [prefix, topic.name()].concat()));
        named
            .into_iter()
            .filter(|(_, name)| object.windows(name.len()).any(|at| at == name.as_bytes()))
    }

    pub fn layout(self) -> Layout {
        [Layout::new::<FaultRecord>(), Layout::new::<Ring>()][self as usize]
    }
}

/// The site's number, or zero, and the work-item's global id.
#[derive(Debug)]
#[repr(C, align(16))]
pub(crate) struct FaultRecord([AtomicU32; 4]);

#[derive(Debug)]
pub(crate) enum Mailbox {
    Fault(&'static KernelRecord, &'static FaultRecord),
    Print(&'static KernelRecord, &'static Ring),
}

impl Mailbox {
    /// # Safety
    ///
    /// `memory` has the topic's layout, is the mailbox's alone, and is never freed.
    pub unsafe fn new(topic: Topic, kernel: &'static KernelRecord, memory: NonNull<u8>) -> Self {
        // SAFETY: the caller vouches for the memory, and both types are only atomics.
        unsafe {
            memory.write_bytes(0, topic.layout().size());
            match topic {
                Topic::Fault => Self::Fault(kernel, memory.cast().as_ref()),
                Topic::Print => Self::Print(kernel, memory.cast().as_ref()),
            }
        }
    }

    pub(super) fn relay_prints(&self) {
        if let Self::Print(kernel, ring) = self {
            print::relay(kernel.layout.signature.name, ring);
        }
    }

    pub(super) fn has_fault(&self) -> bool {
        matches!(self, Self::Fault(_, FaultRecord([site, ..])) if site.load(SeqCst) != 0)
    }

    pub(super) fn take_fault(&self) -> Result<()> {
        match self {
            Self::Fault(kernel, FaultRecord([site, id @ ..])) if self.has_fault() => {
                let [x, y, z] = id.each_ref().map(|axis| axis.load(SeqCst));
                Err(kernel.fault([site.swap(0, SeqCst), x, y, z]))
            }
            _ => Ok(()),
        }
    }
}
