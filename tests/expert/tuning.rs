//! Wave sizes, register caps, and what can be read of a kernel's resources.

use crate::support::skip;
use kernarg::Resources;
use kernarg::expert::unroll;
use kernarg::prelude::*;

/// Keeps 96 values alive through a loop.
#[inline(always)]
fn hungry(x: &[f32], y: &mut [f32; 96]) {
    let mut values = *y;
    for factor in x {
        unroll::<96>(|at| values[at] *= values[(at + 1) % 96] + factor);
    }
    *y = values;
}

#[kernel(targets(gfx942, gfx1100), registers = CAP, waves_per_unit = WAVES, instances(<0, 0>, <64, 0>, <0, 8>))]
fn capped<const CAP: usize, const WAVES: usize>(x: &[f32], mut y: Each<[f32; 96]>) {
    hungry(x, &mut y);
}

fn resources(code_object: Option<&[u8]>) -> Option<Resources> {
    code_object.map(|bytes| Resources::of(bytes).unwrap()).or_else(|| {
        skip("the default targets");
        None
    })
}

#[test]
fn a_cap_or_a_number_of_waves_trades_registers_for_spills() {
    for (target, waves) in [(Target::Gfx942, 8), (Target::Gfx1100, 16)] {
        let Some(free) = resources(capped::<0, 0>::code_object(target)) else { return };
        assert!(free.vector_registers > 96 && free.occupancy < waves, "{free:?}");
        assert_eq!((free.spills, free.scratch), (0, 0));
        let tight = resources(capped::<64, 0>::code_object(target)).unwrap();
        assert!(
            (57..=64).contains(&tight.vector_registers) && tight.spills > 0 && tight.scratch > 0,
            "{tight:?}"
        );
        assert_eq!(tight.occupancy, waves);
        assert!(resources(capped::<0, 8>::code_object(target)).unwrap().occupancy >= 8);
    }
}

#[kernel(workgroup = 64, wave = 64, targets(gfx9, gfx10, gfx11, gfx1200, gfx1201))]
fn wide(mut group: Group, mut out: PerGroup<u32>) {
    group.waves(&mut out.as_array_mut(), |wave, out| {
        out.set(wave, wave.sum(&wave.lanes(|lane| lane.index() as u32)));
    });
}

#[test]
fn a_kernel_chooses_its_waves() {
    let cpu = Device::cpu();
    let mut out = cpu.zeros(1).unwrap();
    wide::launch(&cpu, Grid::workgroups(1), &mut out).unwrap();
    assert_eq!(out.to_vec().unwrap(), [(0..64).sum::<u32>()]);
    for target in [Target::Gfx942, Target::Gfx1030, Target::Gfx1100, Target::Gfx1201] {
        let Some(resources) = resources(wide::code_object(target)) else { return };
        assert_eq!(resources.wave_size, 64);
    }
}

#[kernel(registers = 40, waves_per_unit = 4..=8, targets(nvidia))]
pub fn bounded(mut y: Each<f32>) {
    *y += 1.0;
}

#[test]
fn ptx_carries_the_limits_to_the_driver() {
    let Some(ptx) = bounded::code_object(Target::Sm75) else { return skip("the target sm_75") };
    let text = String::from_utf8_lossy(ptx);
    assert!(text.contains(".maxnreg 40") && text.contains(".minnctapersm 2"), "{text}");
    assert_eq!(Resources::of(ptx), None);
}
