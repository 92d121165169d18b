//! `kernarg::println!` in a body.

use crate::{alone, device};
use half::f16;
use kernarg::prelude::*;

#[kernel(workgroup = 1)]
pub fn show(id: GlobalId, small: i8, wide: u128, half: f16, x: &[f32]) {
    let i = id.x();
    kernarg::println!("> {i}: {:+8.2} {{{small:#x}}} {wide} {half:?}", x[i]);
    if i == 1 {
        kernarg::println!(
            "> {1:*^5} {0} {r:e} {0:?} {at:p}",
            'é',
            true,
            r = 1500.0,
            at = 16 as *const u8,
        );
    }
}

#[kernel(workgroup = 64)]
pub fn flood(id: GlobalId) {
    kernarg::println!("> {}", id.x());
}

#[kernel(workgroup = 2)]
fn in_a_phase(mut group: Group) {
    group.phase(0..2, |_, index| kernarg::println!("> {index}"));
}

/// The lines that kernels printed, sorted.
pub fn lines(printed: &str) -> Vec<&str> {
    let mut lines: Vec<_> = printed.lines().filter_map(|line| line.strip_prefix("> ")).collect();
    lines.sort();
    lines
}

#[test]
fn values_are_formatted_as_rust_does_even_without_a_wait() {
    let launch = || {
        let device = device();
        let x = device.upload(&[0.125, -2.0])?;
        show::launch(&device, Grid::cover(2), -2, 1 << 100, f16::from_f32(1.5), &x)
    };
    let Some([printed, _]) = alone(|_| (), launch) else { return };
    let expected = [
        "0:    +0.12 {0xfe} 1267650600228229401496703205376 1.5",
        "1:    -2.00 {0xfe} 1267650600228229401496703205376 1.5",
        "true* é 1.5e3 'é' 0x10",
    ];
    assert_eq!(lines(&printed), expected);
}

#[test]
fn a_phase_prints_once_for_each_item() {
    let launch = || {
        // The stand-in is not taught phases.
        let device = if crate::drivers::is_stand_in() { Device::cpu() } else { device() };
        in_a_phase::launch(&device, Grid::workgroups(2))
    };
    let Some([printed, _]) = alone(|_| (), launch) else { return };
    assert_eq!(lines(&printed), ["0", "0", "1", "1"]);
}

#[test]
fn every_line_is_printed_or_counted_and_the_room_comes_back() {
    const MANY: usize = 4096 + 128;
    let launch = || {
        let device = device();
        for items in [MANY, 64] {
            flood::launch(&device, Grid::cover(items))?;
            device.synchronize()?;
            println!("dropped {}.", kernarg::dropped_lines());
        }
        Ok(())
    };
    let Some([printed, warnings]) = alone(|_| (), launch) else { return };
    let (first, second) = printed.split_once("dropped ").unwrap();
    let dropped: usize = second.split_once('.').unwrap().0.parse().unwrap();
    let mut first = lines(first);
    first.dedup();
    assert_eq!(first.len() + dropped, MANY);
    assert!(dropped == 0 || dropped == 128 && warnings.contains("`flood` dropped 128 lines"));
    assert_eq!(lines(second).len(), 64);
}
