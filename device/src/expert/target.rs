//! What a body can ask about the device that it is compiled for.

use kernarg_abi::{Ability, Target};

hooks! {
    pure_hook fn target_index() -> u32 {
        u32::MAX
    }

    pure_hook fn abilities() -> u32 {
        0
    }

    /// The size of the kernel's waves, where [`has_lanes`].
    pub(crate) pure_hook fn lane_count() -> u32 {
        1
    }
}

/// The GPU that this copy of the body is compiled for, or `None` on the CPU.
///
/// It is a constant: an arm that it rules out is removed before the body is checked.
#[inline(always)]
pub fn target() -> Option<Target> {
    Target::ALL.get(target_index() as usize).copied()
}

/// Whether [`target`] has these instructions. It is a constant too, and false on the CPU.
#[inline(always)]
pub fn has(ability: Ability) -> bool {
    abilities() & ability as u32 != 0
}

/// Whether work-items are the lanes of a wave. Elsewhere one of them plays a whole wave.
#[inline(always)]
pub(crate) fn has_lanes() -> bool {
    abilities() != 0
}
