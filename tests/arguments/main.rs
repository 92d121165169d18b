//! Arguments arrive intact, on the device that `KERNARG_DEVICE` names, and get the planned places.

/// Lists a module's kernels for the tests that read their machine code.
macro_rules! kernels {
    ($($kernel:ty),* $(,)?) => {
        pub const KERNELS: &[$crate::Built] = &[$($crate::Built {
            name: stringify!($kernel),
            layout: <$kernel>::LAYOUT,
            code_object: <$kernel>::code_object,
        }),*];
    };
}

mod buffers;
mod builtins;
mod cases;
mod code;
mod generics;
mod names;
mod plans;
mod proof;
mod ranking;
#[path = "../support/mod.rs"]
mod support;
mod unused;
mod values;

use kernarg::abi::{LaunchValue, State};
use kernarg::prelude::*;
use kernarg::{DeviceSlice, Layout, Result};

struct Built {
    name: &'static str,
    layout: Layout<'static>,
    code_object: fn(Target) -> Option<&'static [u8]>,
}

fn all_kernels() -> impl Iterator<Item = &'static Built> {
    let modules = [
        buffers::KERNELS,
        builtins::KERNELS,
        cases::KERNELS,
        code::KERNELS,
        generics::KERNELS,
        names::KERNELS,
        plans::KERNELS,
        proof::KERNELS,
        ranking::KERNELS,
        unused::KERNELS,
        values::KERNELS,
    ];
    modules.into_iter().flatten()
}

fn device() -> Device {
    Device::best().unwrap()
}

/// What a launch leaves in a buffer of `len` default values.
#[track_caller]
fn outputs<T: Plain + Clone + Default>(
    len: usize,
    launch: impl FnOnce(&Stream, Grid, &mut DeviceSlice<T>) -> Result<()>,
) -> Vec<T> {
    let device = device();
    let mut out = device.upload(&vec![T::default(); len]).unwrap();
    launch(&device, Grid::cover(len), &mut out).unwrap();
    out.to_vec().unwrap()
}

/// What one work-item writes.
#[track_caller]
fn output<T: Plain + Clone + Default>(
    launch: impl FnOnce(&Stream, Grid, &mut DeviceSlice<T>) -> Result<()>,
) -> T {
    outputs(1, launch).remove(0)
}

/// The names of the values that have bytes of their own, by offset.
fn order(layout: Layout<'_>) -> String {
    let mut stored = leaves(layout, 0, State::Stored);
    stored.sort_by_key(|&leaf| (layout.slots[leaf].offset, layout.slots[leaf].bit));
    names(layout, &stored)
}

/// The names of the arguments that are left out.
fn dropped(layout: Layout<'_>) -> String {
    names(layout, &leaves(layout, LaunchValue::COUNT, State::Dropped))
}

fn leaves(layout: Layout<'_>, first: usize, state: State) -> Vec<usize> {
    (first..layout.slots.len()).filter(|&leaf| layout.slots[leaf].state == state).collect()
}

fn names(layout: Layout<'_>, leaves: &[usize]) -> String {
    leaves.iter().map(|&leaf| layout.name(leaf).to_string()).collect::<Vec<_>>().join(" ")
}
