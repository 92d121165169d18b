//! The state of a wave's registers when it enters a kernel.

use crate::intel::Payload;
use crate::units::{max, min};
use crate::{Dwords, Family, Frame, Input, Layout, Location, Sgpr, Slot, Target, Text};

/// How a kernel is entered on one chip: what is in which register, and what is left to load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The chip.
    pub target: Target,
    /// The kernel's outline.
    pub frame: Frame,
}

/// The user registers that a kernel can ask for, in the hardware's order.
#[derive(Clone, Copy)]
pub(crate) enum UserSgpr {
    DispatchPtr,
    QueuePtr,
    KernargPtr,
    DispatchId,
    Preloaded,
}

impl Entry {
    pub(crate) const fn user_sgpr(&self, which: UserSgpr) -> Sgpr {
        let inputs = self.frame.inputs;
        let pairs = [
            inputs.has(Input::DispatchPtr),
            inputs.has(Input::QueuePtr),
            self.frame.end.0 > 0,
            inputs.has(Input::DispatchId),
        ];
        let mut next = if self.target.chip().scratch_descriptor { 4 } else { 0 };
        each!(index in 0, which as usize => {
            next += 2 * pairs[index] as usize;
        });
        Sgpr(next)
    }

    /// The lanes in a wave.
    pub const fn wave_size(&self) -> usize {
        self.frame.tuning.wave_size(self.target)
    }

    /// Whether the body reads the segment where it lies, with no registers to plan and no loads.
    pub const fn reads_in_place(&self) -> bool {
        !matches!(self.target.family(), Family::Amd)
    }

    /// The first register of the segment's address, if one holds it.
    pub const fn kernarg_pointer(&self) -> Option<Sgpr> {
        if self.frame.end.0 > 0 && !self.reads_in_place() {
            Some(self.user_sgpr(UserSgpr::KernargPtr))
        } else {
            None
        }
    }

    /// The register that holds the segment's first dword, if any is preloaded.
    pub const fn first_preloaded(&self) -> Sgpr {
        self.user_sgpr(UserSgpr::Preloaded)
    }

    /// The most dwords that this kernel could have preloaded.
    pub const fn budget(&self) -> Dwords {
        let chip = self.target.chip();
        Dwords(if chip.preloads && self.frame.preload {
            chip.user_sgprs - self.first_preloaded().0
        } else {
            0
        })
    }

    /// The dwords at the segment's start that arrive in registers.
    pub const fn preloaded(&self) -> Dwords {
        Dwords(min(self.budget().0, self.frame.eager_end.dwords().0))
    }

    /// Whether the code starts with the 256 bytes that firmware without preload runs.
    pub const fn has_header(&self) -> bool {
        self.target.chip().fallback_header && self.preloaded().0 > 0
    }

    /// The number of user registers, which the system registers follow.
    pub const fn user_sgprs(&self) -> usize {
        let count = self.first_preloaded().0 + self.preloaded().0;
        if self.reads_in_place() {
            0
        } else if self.target.chip().pads_to_16 && self.wave_size() == 32 {
            max(count, 16 - self.workgroup_ids_below(3))
        } else {
            count
        }
    }

    /// Whether the dispatcher provides the workgroup's id on `axis`. It always does on the first.
    pub const fn has_workgroup_id(&self, axis: usize) -> bool {
        let inputs = self.frame.inputs;
        axis == 0 || inputs.has(Input::WorkgroupId(axis)) || inputs.has(Input::ClusterId(axis))
    }

    pub(crate) const fn workgroup_ids_below(&self, axis: usize) -> usize {
        let mut count = 0;
        each!(below in 0, axis => {
            count += self.has_workgroup_id(below) as usize;
        });
        count
    }

    /// Whether the code allows for a launch in clusters, as it does when it asks for their ids.
    pub const fn allows_clusters(&self) -> bool {
        let inputs = self.frame.inputs;
        self.target.chip().clusters
            && (inputs.has(Input::ClusterId(0))
                || inputs.has(Input::ClusterId(1))
                || inputs.has(Input::ClusterId(2)))
    }
}

/// A kernel's preload plan for one chip.
#[derive(Clone, Copy, Debug)]
pub struct Plan<'a> {
    /// The kernarg struct.
    pub layout: Layout<'a>,
    /// The registers and loads.
    pub entry: Entry,
}

impl<'a> Plan<'a> {
    /// Plans `layout` for `target`.
    pub const fn new(layout: Layout<'a>, target: Target) -> Self {
        Self { layout, entry: Entry { target, frame: layout.frame } }
    }

    /// The dwords that arrive in registers.
    pub const fn preloaded(&self) -> Dwords {
        self.entry.preloaded()
    }

    /// The number of loads that fetch the rest.
    pub const fn load_count(&self) -> usize {
        if let Some(payload) = self.payload() {
            payload.load_count()
        } else {
            self.entry.load_count()
        }
    }

    /// The whole plan, if the chip is Intel's.
    pub const fn payload(&self) -> Option<Payload<'a>> {
        Payload::new(self.layout, self.entry.target)
    }

    /// Enough bytes for [`Plan::write_prologue`].
    pub const fn prologue_capacity(&self) -> usize {
        match self.payload() {
            Some(payload) => payload.prologue_capacity(),
            None => self.entry.prologue_capacity(),
        }
    }

    /// Writes the assembly that fetches the arguments.
    pub const fn write_prologue(&self, out: &mut Text<'_>) {
        match self.payload() {
            Some(payload) => payload.write_prologue(out),
            None => self.entry.write_prologue(out),
        }
    }

    /// Where one of the layout's slots is when the kernel starts.
    pub const fn locate(&self, slot: &Slot) -> Location {
        if let Some(payload) = self.payload() {
            payload.locate(slot)
        } else {
            self.entry.locate(slot)
        }
    }
}
