//! When instructions run, and how long they take.

use super::{Ability, has, intrinsic};
use crate::hook;

/// Keeps AMD's instruction scheduler from moving anything across it. Elsewhere it does nothing.
#[inline(always)]
pub fn schedule_barrier() {
    if has(Ability::Amd) {
        // SAFETY: it is no instruction.
        unsafe { intrinsic!("llvm.amdgcn.sched.barrier"(0)) }
    }
}

/// Has AMD's scheduler put `COUNT` instructions of some kinds next, after those of earlier calls.
/// Elsewhere it does nothing.
///
/// `KINDS` adds up 2 for vector arithmetic, 4 for scalar, 8 for matrix products, 0x20 and 0x40 for
/// loads and stores of buffers, and 0x100 and 0x200 for those of workgroup memory.
#[inline(always)]
pub fn schedule_group<const KINDS: u32, const COUNT: u32>() {
    if has(Ability::Amd) {
        // SAFETY: it is no instruction.
        unsafe { intrinsic!("llvm.amdgcn.sched.group.barrier"(KINDS, COUNT, 0)) }
    }
}

/// Gives this wave a priority from 0 to 3 among those of its AMD execution unit. Elsewhere it does
/// nothing.
#[inline(always)]
pub fn set_priority<const PRIORITY: u16>() {
    const { assert!(PRIORITY < 4, "a priority is from 0 to 3") };
    if has(Ability::Amd) {
        // SAFETY: it changes only the order in which waves run.
        unsafe { intrinsic!("llvm.amdgcn.s.setprio"(PRIORITY)) }
    }
}

/// A count of the processor's cycles, of which only differences mean anything. On gfx11 it has 20
/// bits. SPIR-V lacks it.
///
/// It differs between work-items, so with a [`Group`](crate::Group) it is read in a phase, or by
/// [`Wave::lanes`](super::Wave::lanes).
#[inline(always)]
#[track_caller]
pub fn clock() -> u64 {
    if !hook::is_gpu() {
        return host_clock();
    }
    hook::effect();
    // SAFETY: it reads a counter, and is marked as an effect.
    unsafe { intrinsic!("llvm.readcyclecounter"() -> u64) }
}

hooks! {
    ordered_hook fn host_clock() -> u64 {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: any program may read this counter.
        return unsafe { core::arch::x86_64::_rdtsc() };
        #[cfg(target_arch = "aarch64")]
        // SAFETY: any program may read this counter.
        return unsafe {
            let ticks;
            core::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks);
            ticks
        };
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        panic!("this CPU has no clock that a kernel can read")
    }
}
