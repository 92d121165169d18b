//! Intrinsics, inline assembly, and branches on the target.

use crate::{assert_fails_with, device};
use kernarg::expert::{self, Ability, BufferResource, InSpace, gpu_asm, has, intrinsic};
use kernarg::prelude::*;

/// Each arm computes `[median, x + 7, x * y, high word of x * y, x]`.
#[kernel]
pub fn each_family(id: GlobalId, x: &[u32], y: u32, mut out: Each<[u32; 5]>) {
    let (first, x) = (InSpace::<1>(x.as_ptr().cast()), x[id.x()]);
    let offset = 4 * id.x() as u32;
    // SAFETY: arithmetic, and reads of an element that exists.
    *out = unsafe {
        if has(Ability::Amd) {
            let flags =
                if expert::target() < Some(Target::Gfx1030) { 0x2_0000 } else { 0x3101_4000 };
            let buffer = intrinsic!("llvm.amdgcn.make.buffer.rsrc"(first, 0_u16, 4096_u64, flags) -> BufferResource);
            let (low, high) = gpu_asm!(pure "v_mul_lo_u32 $0, $2, $3\nv_mul_hi_u32 $1, $2, $3", "=&v,=v,s,v", (y, x) -> (u32, u32));
            [
                intrinsic!("llvm.amdgcn.fmed3"(x as f32, 10.0_f32, 20.0_f32) -> f32) as u32,
                intrinsic!("llvm.uadd.with.overflow"(x, 7) -> (u32, bool)).0,
                low,
                high,
                intrinsic!("llvm.amdgcn.raw.ptr.buffer.load"(buffer, offset, 0, 0) -> u32),
            ]
        } else if has(Ability::Nvidia) {
            [
                x.clamp(10, 20),
                gpu_asm!("add.u32 $0, $1, $2;", "=r,r,n", (x, 7) -> u32),
                x.wrapping_mul(y),
                intrinsic!("llvm.nvvm.mulhi.ui"(x, y) -> u32),
                x,
            ]
        } else {
            expected(x, y)
        }
    };
}

fn expected(x: u32, y: u32) -> [u32; 5] {
    let product = u64::from(x) * u64::from(y);
    [x.clamp(10, 20), x + 7, product as u32, (product >> 32) as u32, x]
}

#[test]
fn intrinsics_and_assembly_compute_what_rust_does() {
    let (device, x, y) = (device(), Vec::from_iter(0..70), 0xdead_beef);
    let mut out = device.zeros(x.len()).unwrap();
    each_family::launch(&device, Grid::cover(70), &device.upload(&x).unwrap(), y, &mut out)
        .unwrap();
    assert_eq!(out.to_vec().unwrap(), x.iter().map(|&x| expected(x, y)).collect::<Vec<_>>());
}

#[kernel(targets(gfx942))]
fn unguarded(mut out: Each<u32>) {
    // SAFETY: it reads a register.
    *out = unsafe { intrinsic!("llvm.amdgcn.s.getreg"(0xf804_u32) -> u32) };
}

#[test]
fn the_cpu_faults_at_an_unguarded_intrinsic() {
    let cpu = Device::cpu();
    let mut out = cpu.zeros(1).unwrap();
    let result = unguarded::launch(&cpu, Grid::cover(1), &mut out).and_then(|()| out.to_vec());
    assert_fails_with(result, &["guard it", "raw.rs"]);
}

#[test]
fn only_the_targets_that_a_kernel_names_get_code() {
    for &target in Target::ALL {
        let is_built = each_family::code_object(target).is_some();
        assert_eq!(unguarded::code_object(target).is_some(), is_built && target == Target::Gfx942);
    }
}

#[kernel]
fn where_am_i(wave: WaveSize, mut out: Each<[u32; 3]>) {
    let start = if has(Ability::Amd) || has(Ability::Nvidia) || expert::target().is_none() {
        let start = expert::clock();
        expert::schedule_barrier();
        expert::schedule_group::<2, 1>();
        expert::set_priority::<1>();
        start | expert::clock()
    } else {
        1
    };
    if has(Ability::Amd) && wave.get() == 32 {
        // SAFETY: it does nothing. Chips with waves of 64 lack it.
        unsafe { gpu_asm!("s_waitcnt_depctr 0xffff", "", ()) }
    }
    let target = expert::target().map_or(u32::MAX, |target| target as u32);
    *out = [target, has(Ability::Mfma).into(), (start != 0).into()];
}

#[test]
fn a_body_knows_its_target() {
    let device = device();
    let mut out = device.zeros(1).unwrap();
    where_am_i::launch(&device, Grid::cover(1), &mut out).unwrap();
    let built = device.info().targets.iter().find(|&&it| where_am_i::code_object(it).is_some());
    let has_mfma = built.is_some_and(|target| target.name().starts_with("gfx9"));
    let target = built.map_or(u32::MAX, |&target| target as u32);
    assert_eq!(out.to_vec().unwrap(), [[target, has_mfma.into(), 1]]);
}
