//! What is rewritten for SPIR-V gives the same bits as the CPU.

use crate::ocloc::Tools;
use crate::opencl;
use fastrand::Rng;
use kernarg::abi::intel::Xe;
use kernarg::prelude::*;
use std::cmp::Ordering;

/// Defines a kernel that computes each expression of `a` and `b`, and lists the expressions.
macro_rules! computes {
    ($kernel:ident, $list:ident, |$a:ident, $b:ident| $($type:ty: $($value:expr),*;)*) => {
        const $list: &[&str] = &[$($(concat!(stringify!($type), ": ", stringify!($value))),*),*];

        #[kernel(workgroup = 32)]
        #[allow(unused_variables, clippy::unnecessary_cast, clippy::cast_abs_to_unsigned)]
        fn $kernel(id: GlobalId, pairs: &[(u128, u128)], mut out: Each<[u128; $list.len()]>) {
            let (a, b) = pairs[id.x()];
            *out = [$($({
                let [$a, $b] = [<$type as FromBits>::of(a), <$type as FromBits>::of(b)];
                let value = $value;
                value as u128
            }),*),*];
        }
    };
}

trait FromBits {
    fn of(bits: u128) -> Self;
}

macro_rules! from_bits {
    ($($type:ty),*) => {$(
        impl FromBits for $type {
            fn of(bits: u128) -> Self {
                Self::from_le_bytes(*bits.to_le_bytes().first_chunk().unwrap())
            }
        }
    )*};
}

from_bits!(u8, i8, u16, i16, u32, i32, u64, i64, u128, i128, f32, f64);

impl<const N: usize> FromBits for [u8; N] {
    fn of(bits: u128) -> Self {
        *bits.to_le_bytes().first_chunk().unwrap()
    }
}

fn joined(bytes: &[u8]) -> u128 {
    bytes.iter().fold(0, |high, &byte| high << 8 | u128::from(byte))
}

fn order(order: Ordering) -> u8 {
    order as u8
}

computes!(wide, WIDE, |a, b|
    u128: a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a / b.max(1), a << (b % 128), a >> (b % 128),
        a.checked_mul(b).unwrap_or(7), a.rotate_left(b as u32), a.swap_bytes(), a.reverse_bits(), a.leading_zeros(),
        a.trailing_zeros(), a.count_ones(), order(a.cmp(&b)), a.saturating_sub(b), (a as f64).to_bits();
    i128: a.checked_rem(b).unwrap_or(7), a >> (b & 127), a.saturating_add(b), a.overflowing_mul(b).1, a.min(b),
        a.wrapping_abs(), (a as f32).to_bits();
);

computes!(narrow, NARROW, |a, b|
    u64: a.checked_mul(b).unwrap_or(7), (u128::from(a) * u128::from(b)) >> 64, a.rotate_right(b as u32), a.swap_bytes(),
        a.leading_zeros(), a.trailing_zeros(), a.count_ones(), a.saturating_add(b);
    i64: a.overflowing_mul(b).1, a.overflowing_sub(b).1, a.saturating_sub(b), order(a.cmp(&b));
    i32: a.saturating_mul(b), a.overflowing_add(b).1, a.reverse_bits(), a.unsigned_abs();
    u16: a.leading_zeros(), a.trailing_zeros(), a.rotate_left(b.into()), a.swap_bytes();
    i8: a.saturating_add(b), a.checked_mul(b).unwrap_or(7), a.reverse_bits(), a.count_ones();
    [u8; 3]: a == b, joined(&if a[0] < b[0] { a } else { b });
    [u8; 12]: a == b, { let mut a = a; a.copy_within(..usize::from(b[0] % 9), usize::from(b[1] % 4)); joined(&a) },
        { let mut a = a; a[..usize::from(b[0] % 12)].fill(b[1]); joined(&a) };
    f32: a as i32, a as u8, a as u64, a as i128, a as u128, a.is_normal(), a.is_subnormal(), a.is_finite(), a.classify() as u8;
    f64: a as i16, a as u32, a as i64, a.is_normal(), a.is_infinite();
);

/// Numbers with runs of ones and of zeros, which is where carries and limits are.
fn pairs() -> Vec<(u128, u128)> {
    let mut rng = Rng::with_seed(7);
    let mut number = || {
        let (bit, any) = (1_u128 << rng.u32(..128), rng.u128(..));
        let float = rng
            .choice([0.0, -0.0, 1e-40, 255.5, -3e9, 1e19, 3e38, f64::INFINITY, f64::NAN])
            .unwrap();
        let floats = [float.to_bits().into(), (float as f32).to_bits().into()];
        let choices = [
            0,
            1,
            bit,
            bit - 1,
            !bit,
            bit.wrapping_neg(),
            any,
            any,
            any & (bit - 1),
            floats[0],
            floats[1],
        ];
        rng.choice(choices).unwrap()
    };
    (0..4000).map(|_| (number(), number())).collect()
}

type Launch<const N: usize> = fn(
    &Stream,
    Grid,
    &kernarg::DeviceSlice<(u128, u128)>,
    &mut kernarg::DeviceSlice<[u128; N]>,
) -> kernarg::Result<()>;

fn agree<const N: usize>(launch: Launch<N>, names: &[&str]) {
    let (Some(device), pairs) = (opencl(), pairs()) else { return };
    let [theirs, ours] = [device, Device::cpu()].map(|on| {
        let mut out = on.upload(&vec![[0; N]; pairs.len()]).unwrap();
        launch(&on, Grid::cover(pairs.len()), &on.upload(&pairs).unwrap(), &mut out).unwrap();
        out.to_vec().unwrap()
    });
    for ((theirs, ours), pair) in theirs.iter().zip(&ours).zip(&pairs) {
        (0..N).for_each(|at| assert_eq!(theirs[at], ours[at], "{} of {pair:#x?}", names[at]));
    }
}

#[test]
fn integers_of_128_bits_agree_with_the_cpu() {
    agree(wide::launch, WIDE);
}

#[test]
fn intrinsics_agree_with_the_cpu() {
    agree(narrow::launch, NARROW);
}

#[test]
fn intels_compiler_leaves_none_of_it_undefined() {
    let modules = [wide::code_object, narrow::code_object].map(|code| code(Target::Spirv));
    let [Some(first), Some(second)] = modules else {
        return crate::support::skip("spirv among the targets");
    };
    if Tools::are_installed() {
        assert_eq!(Tools::new(&Xe::HPC).compile_spirv(&[first, second]).len(), 2);
    }
}
