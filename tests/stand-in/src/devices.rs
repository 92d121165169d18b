//! The devices, and which of them a thread has current.

use crate::Vendor;
use crate::codes::{self, Outcome};
use std::cell::Cell;
use std::ffi::{c_int, c_uint};

/// HIP's architecture and CUDA's capability. No default target suits the last.
pub(crate) const CHIPS: [(&str, usize); 3] =
    [("gfx942:sramecc+:xnack-", 90), ("gfx942:sramecc+:xnack-", 120), ("gfx908", 70)];
pub(crate) const MEMORY: usize = 64 << 20;
/// The most workgroup memory, in HIP and in CUDA.
pub(crate) const WORKGROUP_MEMORY: [usize; 2] = [64 << 10, 96 << 10];

/// `hipDeviceProp_tR0600`.
pub(crate) type Properties = [u8; 1472];

thread_local! {
    /// HIP starts with its first device, and CUDA with no context.
    static CURRENT: [Cell<Option<usize>>; 2] = const { [Cell::new(Some(0)), Cell::new(None)] };
}

pub(crate) fn current(vendor: Vendor) -> Outcome<usize> {
    CURRENT.with(|current| current[vendor as usize].get()).ok_or(codes::INVALID_CONTEXT)
}

pub(crate) fn make_current(vendor: Vendor, device: Option<usize>) -> Outcome {
    CURRENT.with(|current| current[vendor as usize].set(device));
    Ok(())
}

pub(crate) fn index(device: c_int) -> Outcome<usize> {
    usize::try_from(device).ok().filter(|&index| index < CHIPS.len()).ok_or(codes::INVALID_DEVICE)
}

pub(crate) fn attribute(vendor: Vendor, attribute: c_uint, device: c_int) -> Outcome<c_int> {
    let (side, capability) = (vendor as usize, CHIPS[index(device)?].1);
    let values = [
        (codes::COMPUTE_UNITS, 12),
        (codes::WAVE_SIZE, [64, 32][side]),
        (codes::MAX_WORKGROUP, 1024),
        (codes::MAX_MEMORY, WORKGROUP_MEMORY[side]),
        (codes::MAJOR, capability / 10),
        (codes::MINOR, capability % 10),
        (codes::MEMORY_POOLS, 0),
    ];
    let found = values.iter().find(|(numbers, _)| numbers[side] == attribute);
    Ok(found.ok_or(codes::INVALID_VALUE)?.1 as c_int)
}

pub(crate) fn properties(device: c_int) -> Outcome<Properties> {
    let (mut bytes, name) = ([0; _], CHIPS[index(device)?].0);
    bytes[codes::ARCH_NAME[0] as usize..][..name.len()].copy_from_slice(name.as_bytes());
    Ok(bytes)
}
