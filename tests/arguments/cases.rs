//! Arguments that broke other tools. `values` tests the kind of each, and `tests/ui` has those
//! that are refused: `parameters/too_large` and `parameters/no_derive`.

use crate::{device, output, outputs};
use half::{bf16, f16};
use kernarg::prelude::*;
use std::num::NonZeroU32;

/// A test for each signature, whose kernel stores its arguments.
macro_rules! cases {
    ($($(#[$doc:meta])* $test:ident($($name:ident: $type:ty = $value:expr),*);)*) => {
        $($(#[$doc])*
        #[kernel]
        fn $test($($name: $type,)* mut out: Each<Option<($($type,)*)>>) {
            *out = Some(($($name,)*));
        }

        #[test]
        fn $test() {
            let found = output(|device, grid, out| $test::launch(device, grid, $($value,)* out));
            assert_eq!(found, Some(($($value,)*)));
        })*
        kernels!(wide_after_slice, misnamed::halve, nothing, many, crowded, $($test),*);
    };
}

#[derive(Clone, Debug, PartialEq, KernelArg)]
#[repr(C, align(16))]
struct Aligned(u64, u64);

#[derive(Clone, Copy, Debug, PartialEq, KernelArg)]
#[repr(C, packed)]
struct Packed(u8, u32);

#[derive(Clone, Debug, PartialEq, KernelArg)]
#[repr(C)]
struct Padded(i32, u8);

cases! {
    /// rust-cuda 361
    aligned_struct_after_u32(a: u32 = 1, b: Aligned = Aligned(2, 3));
    /// cuda-oxide 940
    packed_struct(a: Packed = Packed(1, 0x0203_0405));
    /// cuda-oxide 349
    option_with_niche(a: Option<NonZeroU32> = NonZeroU32::new(7), b: Option<NonZeroU32> = None);
    /// llvm-project 172249
    pointer_then_i16(a: *mut i32 = std::ptr::dangling_mut::<i32>(), b: i16 = -2);
    /// chipStar 1288
    struct_with_tail_padding(a: Padded = Padded(-1, 2));
    /// triton 6176
    half_scalar(a: f16 = f16::from_f32(42.0));
    /// llvm-project 91625
    halves_start_dwords(a: f16 = f16::PI, b: u16 = 1, c: bf16 = bf16::E, d: u16 = 2);
}

const _: () = {
    let layout = halves_start_dwords::LAYOUT;
    assert!(layout.param("a")[0].offset.0.is_multiple_of(4));
    assert!(layout.param("c")[0].offset.0.is_multiple_of(4));
    assert!(halves_start_dwords::plan(Target::Gfx942).load_count() == 0);
};

/// ILGPU 1145
#[kernel]
fn wide_after_slice(a: u32, x: &[f32], wide: i128, mut out: Each<(u32, f32, i128)>) {
    *out = (a, x[0], wide);
}

#[test]
fn wide_after_slice() {
    let x = device().upload(&[0.5]).unwrap();
    let found = output(|device, grid, out| wide_after_slice::launch(device, grid, 1, &x, 42, out));
    assert_eq!(found, (1, 0.5, 42));
}

/// cuda-oxide 1252
#[allow(non_camel_case_types)]
mod misnamed {
    use kernarg::prelude::*;

    type f32 = u32;
    type u8 = u64;

    #[kernel]
    pub fn halve(a: f32, b: u8, mut out: Each<(f32, u8)>) {
        *out = (a / 2, b / 2);
    }
}

#[test]
fn a_type_is_not_its_name() {
    let found = output(|device, grid, out| misnamed::halve::launch(device, grid, 7, 1 << 40, out));
    assert_eq!(found, (3, 1 << 39));
}

/// AMDGPU.jl 10
#[kernel]
fn nothing() {}

#[test]
fn no_arguments() {
    const { assert!(nothing::LAYOUT.size() == 0) };
    nothing::launch(&device(), Grid::cover(1)).unwrap();
}

/// cudarc 322
#[kernel]
#[rustfmt::skip]
fn many(
    a0: u32, a1: u32, a2: u32, a3: u32, a4: u32, a5: u32, a6: u32, a7: u32, a8: u32,
    a9: u32, a10: u32, a11: u32, a12: u32, a13: u32, a14: u32, a15: u32, a16: u32, a17: u32,
    a18: u32, a19: u32, a20: u32, a21: u32, a22: u32, a23: u32, a24: u32, a25: u32, a26: u32,
    a27: u32, a28: u32, a29: u32, a30: u32, a31: u32, a32: u32,
    mut out: Each<Option<[u32; 33]>>,
) {
    *out = Some([
        a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16,
        a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32,
    ]);
}

#[test]
fn thirty_three_arguments() {
    let found = output(|device, grid, out| {
        many::launch(
            device, grid, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20,
            21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, out,
        )
    });
    assert_eq!(found, Some(std::array::from_fn(|at| at as u32 + 1)));
}

/// triton 3878
#[kernel(workgroup = 1024, layout = "c")]
fn crowded(id: GlobalId, _a: u64, b: u32, _c: u64, d: u32, mut out: Each<u32>) {
    *out = b * id.x() as u32 + d;
}

#[test]
fn unused_preloaded_arguments_leave_other_waves_alone() {
    const { assert!(crowded::plan(Target::Gfx942).preloaded().0 == 12) };
    let found = outputs(2048, |device, grid, out| crowded::launch(device, grid, !0, 3, !0, 5, out));
    assert_eq!(found, (0..2048).map(|item| 3 * item + 5).collect::<Vec<_>>());
}
