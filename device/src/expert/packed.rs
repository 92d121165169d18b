//! Arithmetic on the bytes and nibbles of a word.

use super::{Ability, has, intrinsic};

/// What the instructions compute, for a device that lacks them.
#[inline(always)]
fn dot<const BITS: u32, const SIGNED: bool>(a: u32, b: u32, mut sum: i32) -> i32 {
    for index in 0..32 / BITS {
        let part = |word: u32| {
            let top = word << (32 - BITS * (index + 1));
            if SIGNED { top.cast_signed() >> (32 - BITS) } else { (top >> (32 - BITS)) as i32 }
        };
        sum = sum.wrapping_add(part(a).wrapping_mul(part(b)));
    }
    sum
}

/// Adds the products of four pairs of signed bytes to `sum`, which wraps.
#[inline(always)]
pub fn dot4_i8(a: u32, b: u32, sum: i32) -> i32 {
    // SAFETY: arithmetic.
    unsafe {
        if has(Ability::DotSigned) {
            intrinsic!("llvm.amdgcn.sdot4"(a, b, sum, false) -> i32)
        } else if has(Ability::DotMixed) {
            intrinsic!("llvm.amdgcn.sudot4"(true, a, true, b, sum, false) -> i32)
        } else if has(Ability::Nvidia) {
            intrinsic!("llvm.nvvm.idp4a.s.s"(a, b, sum) -> i32)
        } else {
            dot::<8, true>(a, b, sum)
        }
    }
}

/// Adds the products of four pairs of unsigned bytes to `sum`, which wraps.
#[inline(always)]
pub fn dot4_u8(a: u32, b: u32, sum: u32) -> u32 {
    // SAFETY: arithmetic.
    unsafe {
        if has(Ability::Amd) {
            intrinsic!("llvm.amdgcn.udot4"(a, b, sum, false) -> u32)
        } else if has(Ability::Nvidia) {
            intrinsic!("llvm.nvvm.idp4a.u.u"(a, b, sum) -> u32)
        } else {
            dot::<8, false>(a, b, sum.cast_signed()).cast_unsigned()
        }
    }
}

/// Adds the products of eight pairs of signed nibbles to `sum`, which wraps.
#[inline(always)]
pub fn dot8_i4(a: u32, b: u32, sum: i32) -> i32 {
    // SAFETY: arithmetic.
    unsafe {
        if has(Ability::DotSigned) {
            intrinsic!("llvm.amdgcn.sdot8"(a, b, sum, false) -> i32)
        } else if has(Ability::DotMixed) {
            intrinsic!("llvm.amdgcn.sudot8"(true, a, true, b, sum, false) -> i32)
        } else {
            dot::<4, true>(a, b, sum)
        }
    }
}

/// Adds the products of eight pairs of unsigned nibbles to `sum`, which wraps.
#[inline(always)]
pub fn dot8_u4(a: u32, b: u32, sum: u32) -> u32 {
    if has(Ability::Amd) {
        // SAFETY: arithmetic.
        unsafe { intrinsic!("llvm.amdgcn.udot8"(a, b, sum, false) -> u32) }
    } else {
        dot::<4, false>(a, b, sum.cast_signed()).cast_unsigned()
    }
}

/// Picks four of the eight bytes of `low` and `high`. The lowest three bits of each byte of
/// `selectors` number the byte that goes in its place: 0 to 3 in `low`, and 4 to 7 in `high`.
#[inline(always)]
pub fn permute_bytes(low: u32, high: u32, selectors: u32) -> u32 {
    let selectors = selectors & 0x0707_0707;
    if has(Ability::Amd) {
        // SAFETY: arithmetic.
        unsafe { intrinsic!("llvm.amdgcn.perm"(high, low, selectors) -> u32) }
    } else if has(Ability::Nvidia) {
        let pairs = selectors | selectors >> 4;
        let nibbles = pairs & 0xff | pairs >> 8 & 0xff00;
        // SAFETY: arithmetic.
        unsafe { intrinsic!("llvm.nvvm.prmt"(low, high, nibbles) -> u32) }
    } else {
        let both = u64::from(high) << 32 | u64::from(low);
        let byte = |at: u32| ((both >> ((selectors >> at & 7) << 3)) as u32 & 0xff) << at;
        byte(0) | byte(8) | byte(16) | byte(24)
    }
}
