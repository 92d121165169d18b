//! Arrays, which travel as their elements or, when the body indexes them, as their memory image.

use crate::{KernelArg, Packer, Plain, Unpacker};
use core::mem::MaybeUninit;
use kernarg_abi::Shape;

// SAFETY: each element's leaves in turn, or one leaf that holds the image of a flat array.
unsafe impl<T: KernelArg, const N: usize> KernelArg for [T; N] {
    type Host<'a> = [T::Host<'a>; N];
    type Device<'a> = [T::Device<'a>; N];
    const SHAPE: &'static Shape<'static> = &Shape::array(T::SHAPE, N);

    #[inline(always)]
    unsafe fn pack(host: &Self::Host<'_>, to: &mut Packer<'_>) {
        if const { Self::SHAPE.is_long_array() } || to.is_image(Self::SHAPE) {
            // SAFETY: only flat arrays travel so, and their host form has this shape.
            return unsafe { to.image(Self::SHAPE, host.as_ptr().cast()) };
        }
        // SAFETY: each element's leaves are next in turn.
        unrolled::<N>(
            #[inline(always)]
            |index| unsafe { T::pack(&host[index], to) },
        );
    }

    #[inline(always)]
    unsafe fn unpack<'a>(from: &mut Unpacker<'a>) -> Self::Device<'a> {
        if const { Self::SHAPE.is_long_array() } || from.is_image(Self::SHAPE) {
            // SAFETY: only flat arrays travel so, and their device form is their host form.
            return unsafe { from.image(Self::SHAPE) };
        }
        let mut array = MaybeUninit::<Self::Device<'a>>::uninit();
        let elements = array.as_mut_ptr().cast::<T::Device<'a>>();
        // SAFETY: each element's leaves are next in turn, and every element is written.
        unsafe {
            unrolled::<N>(
                #[inline(always)]
                |index| elements.add(index).write(T::unpack(from)),
            );
            array.assume_init()
        }
    }
}

impl<T: Plain, const N: usize> Plain for [T; N] {}

macro_rules! sixteen {
    ($index:ident => $body:expr) => {
        sixteen!($index => $body; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($index:ident => $body:expr; $($value:literal)*) => {$({
        #[allow(non_upper_case_globals)]
        const $index: usize = $value;
        $body
    })*};
}

/// Calls `visit` with `0..N`. An element's offset becomes a constant only where no loop is left,
/// and optimisers unroll no further than a few rounds.
#[inline(always)]
fn unrolled<const N: usize>(mut visit: impl FnMut(usize)) {
    #[inline(always)]
    fn run<const N: usize>(start: usize, visit: &mut impl FnMut(usize)) {
        sixteen!(step => if const { step < N } && start + step < N {
            visit(start + step);
        });
    }
    sixteen!(round => if const { 16 * round < N } {
        run::<N>(16 * round, &mut visit);
    });
    if const { N > 256 } {
        (256..N).for_each(visit);
    }
}
