//! Tuples of up to twelve arguments.

use crate::{KernelArg, Packer, Plain, Unpacker};
use core::mem::offset_of;
use kernarg_abi::{Field, Shape};

macro_rules! tuples {
    ([$($type:ident $index:tt)*] $($next:ident $at:tt $($rest:tt)*)?) => {
        // SAFETY: each field's leaves in turn.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit, reason = "for the empty tuple")]
        #[diagnostic::do_not_recommend]
        unsafe impl<$($type: KernelArg),*> KernelArg for ($($type,)*) {
            type Host<'a> = ($($type::Host<'a>,)*);
            type Device<'a> = ($($type::Device<'a>,)*);
            const SHAPE: &'static Shape<'static> = &Shape::structure(
                "tuple",
                size_of::<Self>(),
                align_of::<Self>(),
                &Field::list([$(Field::new(stringify!($index), $type::SHAPE, offset_of!(Self, $index), true)),*]),
                &[],
            );

            #[inline(always)]
            unsafe fn pack(host: &Self::Host<'_>, to: &mut Packer<'_>) {
                // SAFETY: each field's leaves are next in turn.
                unsafe { $($type::pack(&host.$index, to);)* }
            }

            #[inline(always)]
            unsafe fn unpack<'a>(from: &mut Unpacker<'a>) -> Self::Device<'a> {
                // SAFETY: each field's leaves are next in turn.
                unsafe { ($($type::unpack(from),)*) }
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($type: Plain),*> Plain for ($($type,)*) {}

        tuples!(@grow [$($type $index)*] $($next $at $($rest)*)?);
    };
    (@grow [$($done:tt)*]) => {};
    (@grow [$($done:tt)*] $next:ident $at:tt $($rest:tt)*) => {
        tuples!([$($done)* $next $at] $($rest)*);
    };
}

tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
