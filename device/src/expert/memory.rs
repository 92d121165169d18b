//! Wide and streaming accesses, and views of bytes as blocks.

use super::raw::instruction;
use super::{Ability, gpu_asm, has, has_lanes, unroll};
use crate::arg::one_leaf;
use crate::{KernelArg, Packer, Plain, Unpacker};
use bytemuck::{Pod, PodCastError, Zeroable};
use core::ops::{Deref, DerefMut};
use kernarg_abi::{Leaf, Shape};

/// A `T` that is aligned to 16 bytes, so that it moves by the widest loads and stores.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(16))]
pub struct Wide<T>(pub T);

/// Only for types that fill whole blocks of 16 bytes, since others leave padding.
macro_rules! wide {
    ($($size:literal: $($type:ty),*;)*) => {$($(
        // SAFETY: plain data with no padding.
        unsafe impl Pod for Wide<[$type; 16 / $size]> {}
        one_leaf!([] Wide<[$type; 16 / $size]>, Shape::leaf::<Self>("Wide", Leaf::Bytes));
    )*)*};
}

wide! {
    1: u8, i8;
    2: u16, i16;
    4: u32, i32, f32;
    8: u64, i64, f64;
}
#[cfg(feature = "half")]
wide! { 2: half::f16, half::bf16; }

// SAFETY: padding may be zero too.
unsafe impl<T: Zeroable> Zeroable for Wide<T> {}

impl<T> Deref for Wide<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Wide<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// Views bytes, or other plain data, as blocks. On the host, see
/// [`DeviceSlice::cast`](crate::DeviceSlice::cast).
///
/// # Panics
///
/// If they are not aligned for `T`, or are not a whole number of it.
#[inline(always)]
#[track_caller]
pub fn cast_slice<T: Pod, Data: Pod>(data: &[Data]) -> &[T] {
    match bytemuck::try_cast_slice(data) {
        Ok(blocks) => blocks,
        Err(PodCastError::TargetAlignmentGreaterAndInputNotAligned) => {
            panic!("a cast of data that is not aligned for its blocks")
        }
        Err(_) => panic!("a cast of data that is not a whole number of blocks"),
    }
}

/// A run of words that one instruction moves.
trait Run: Copy {
    unsafe fn load<const STREAMING: bool>(from: *const Self) -> Self;
    unsafe fn store<const STREAMING: bool>(self, to: *mut Self);
}

macro_rules! run {
    ($type:ty, $align:literal, [$($word:ident)*] -> $words:ty, $load:literal $outputs:literal, $store:literal $inputs:literal) => {
        #[allow(unused_parens)]
        impl Run for $type {
            #[inline(always)]
            unsafe fn load<const STREAMING: bool>(from: *const Self) -> Self {
                // SAFETY: the caller vouches for the address.
                unsafe {
                    if !STREAMING {
                        instruction!(("load $T, ptr %a0, align ", $align) (from) -> Self)
                    } else if has(Ability::Nvidia) {
                        let ($($word),*) = gpu_asm!($load, $outputs, (from) -> $words);
                        [$($word),*]
                    } else {
                        instruction!(("load $T, ptr %a0, align ", $align, ", !nontemporal !{i32 1}") (from) -> Self)
                    }
                }
            }

            #[inline(always)]
            unsafe fn store<const STREAMING: bool>(self, to: *mut Self) {
                let [$($word),*] = self;
                // SAFETY: the caller vouches for the address.
                unsafe {
                    if !STREAMING {
                        instruction!(("store $T %a0, ptr %a1, align ", $align) (self, to))
                    } else if has(Ability::Nvidia) {
                        gpu_asm!($store, $inputs, (to, $($word),*))
                    } else {
                        instruction!(("store $T %a0, ptr %a1, align ", $align, ", !nontemporal !{i32 1}") (self, to))
                    }
                }
            }
        }
    };
}

run!([u32; 1], 4, [a] -> u32, "ld.cs.b32 $0, [$1];" "=r,l,~{memory}", "st.cs.b32 [$0], $1;" "l,r,~{memory}");
run!([u32; 2], 8, [a b] -> (u32, u32), "ld.cs.v2.b32 {$0, $1}, [$2];" "=r,=r,l,~{memory}", "st.cs.v2.b32 [$0], {$1, $2};" "l,r,r,~{memory}");
run!([u32; 4], 16, [a b c d] -> (u32, u32, u32, u32), "ld.cs.v4.b32 {$0, $1, $2, $3}, [$4];" "=r,=r,=r,=r,l,~{memory}", "st.cs.v4.b32 [$0], {$1, $2, $3, $4};" "l,r,r,r,r,~{memory}");

/// Copies by the widest runs that `T`'s alignment allows. `LOADS` says which side is in memory.
#[inline(always)]
fn copy<T: Pod, const LOADS: bool, const STREAMING: bool>(from: &T, to: &mut T) {
    #[inline(always)]
    fn by<R: Run, T, const LOADS: bool, const STREAMING: bool>(from: &T, to: &mut T) {
        let (from, to) = ((&raw const *from).cast::<R>(), (&raw mut *to).cast::<R>());
        // SAFETY: a `T` is a whole number of runs, each aligned to its size, and holds any bytes.
        unroll::<16>(|index| unsafe {
            match index < const { size_of::<T>() / size_of::<R>() } {
                true if LOADS => to.add(index).write(R::load::<STREAMING>(from.add(index))),
                true => from.add(index).read().store::<STREAMING>(to.add(index)),
                false => {}
            }
        });
    }
    const {
        let (size, align) = (size_of::<T>(), align_of::<T>());
        assert!(
            align >= 4,
            "a wide or streaming access needs a type that is aligned to 4, 8 or 16"
        );
        assert!(size <= 256 && size <= 16 * align, "a wide or streaming access has up to 16 parts");
    };
    if !has_lanes() {
        *to = *from;
    } else if const { align_of::<T>() == 4 } {
        by::<[u32; 1], T, LOADS, STREAMING>(from, to);
    } else if const { align_of::<T>() == 8 } {
        by::<[u32; 2], T, LOADS, STREAMING>(from, to);
    } else {
        by::<[u32; 4], T, LOADS, STREAMING>(from, to);
    }
}

#[inline(always)]
fn load<T: Pod, const STREAMING: bool>(from: &T) -> T {
    let mut value = T::zeroed();
    copy::<T, true, STREAMING>(from, &mut value);
    value
}

/// Reads `from` by loads as wide as its alignment: 4, 8 or, as for a [`Wide`], 16 bytes.
#[inline(always)]
pub fn load_wide<T: Pod>(from: &T) -> T {
    load::<T, false>(from)
}

/// As [`load_wide`], for data that is read once and should not push other data out of the caches.
#[inline(always)]
pub fn load_streaming<T: Pod>(from: &T) -> T {
    load::<T, true>(from)
}

/// Writes `to` by stores as wide as its alignment: 4, 8 or, as for a [`Wide`], 16 bytes.
#[inline(always)]
pub fn store_wide<T: Pod>(to: &mut T, value: T) {
    copy::<T, false, false>(&value, to);
}

/// As [`store_wide`], for data that the kernel will not read again.
#[inline(always)]
pub fn store_streaming<T: Pod>(to: &mut T, value: T) {
    copy::<T, false, true>(&value, to);
}
