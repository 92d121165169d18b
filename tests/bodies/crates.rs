//! Functions of other crates, inline or not.

use crate::seeded;
use glam::{Mat4, Quat, Vec3, Vec3A, Vec4};
use kernarg::prelude::*;
use num_complex::Complex32;

fn points() -> Vec<[f32; 4]> {
    seeded(64, |random| [(); 4].map(|()| random.f32() * 8.0 - 4.0))
}

same_as_host! {
    num_complex: complex([f32; 4]) -> [f32; 2], points();
    glam_and_its_sse2: geometry([f32; 4]) -> [[f32; 4]; 4], points();
    functions_of_libm_that_are_not_inline: special([f32; 4]) -> [f32; 4], points();
    the_host_s_features_are_not_found: detected(u32) -> u32, vec![0, 0x00f0_0f01, u32::MAX];
}

#[cfg(target_arch = "x86_64")]
same_as_host! {
    x86_instructions_on_vectors: sse([f32; 4]) -> [[i32; 4]; 4],
        [points(), vec![[f32::NAN, 3e9, -2.5, -0.0], [0.0, -3e9, f32::NAN, 1.5]]].concat();
}

fn complex([a, b, c, d]: [f32; 4]) -> [f32; 2] {
    let (z, w) = (Complex32::new(a, b), Complex32::new(c, d));
    let result = (z * w.conj() + z.powu(3)) / w - z.inv();
    [result.re, result.im]
}

fn geometry(point: [f32; 4]) -> [[f32; 4]; 4] {
    let (point, axis) = (Vec4::from(point), Vec3::from_slice(&point));
    let turn = Quat::from_vec4(point).normalize();
    let matrix = Mat4::from_scale_rotation_translation(Vec3::new(1.0, 2.0, 3.0), turn, axis);
    [
        matrix.inverse() * point,
        point.clamp(Vec4::NEG_ONE, Vec4::ONE).max(point.floor()),
        Vec4::select(point.cmplt(Vec4::ZERO), point.round(), point.recip()),
        Vec3A::from(axis).cross(turn * Vec3A::X).extend(point.length()),
    ]
    .map(Into::into)
}

fn special([a, b, c, d]: [f32; 4]) -> [f32; 4] {
    [libm::erff(a), libm::sqrtf(b.abs()), libm::fmaf(a, b, c), libm::hypotf(c, d)]
}

fn detected(x: u32) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("bmi2") {
        // SAFETY: the CPU has this instruction.
        return unsafe { std::arch::x86_64::_pext_u32(x, 0xff00) };
    }
    x >> 8 & 0xff
}

#[cfg(target_arch = "x86_64")]
fn sse(x: [f32; 4]) -> [[i32; 4]; 4] {
    use std::arch::x86_64::*;
    // SAFETY: every x86-64 CPU has SSE2, and all of these types are 16 plain bytes.
    unsafe {
        let (a, b) = (_mm_loadu_ps(x.as_ptr()), _mm_setr_ps(x[2], x[0], x[3], x[1]));
        std::mem::transmute([
            _mm_castps_si128(_mm_max_ps(_mm_min_ps(a, b), _mm_set1_ps(-1.0))),
            _mm_castps_si128(_mm_xor_ps(_mm_cmpnlt_ps(a, b), _mm_cmpunord_ps(b, b))),
            _mm_cvttps_epi32(a),
            _mm_cvtps_epi32(a),
        ])
    }
}
