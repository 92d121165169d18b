//! Optional arguments.

use crate::{KernelArg, Packer, Plain, Unpacker};
use kernarg_abi::{Field, Shape};

// SAFETY: a flag and then the value's leaves, or only those when one of them is never zero. `None`
// leaves them zero, and they are unpacked only if they were packed.
unsafe impl<T: KernelArg> KernelArg for Option<T> {
    type Host<'a> = Option<T::Host<'a>>;
    type Device<'a> = Option<T::Device<'a>>;
    const SHAPE: &'static Shape<'static> = &Shape::variants(
        "Option",
        size_of::<Self>(),
        align_of::<Self>(),
        const {
            &Field::list([
                Field::new(
                    "is_some",
                    if T::SHAPE.niche.is_some() { Shape::UNIT } else { bool::SHAPE },
                    0,
                    false,
                ),
                Field::new("Some", T::SHAPE, 0, false),
            ])
        },
    );

    #[inline(always)]
    unsafe fn pack(host: &Self::Host<'_>, to: &mut Packer<'_>) {
        if const { T::SHAPE.niche.is_none() } {
            to.flag(host.is_some());
        }
        let end = to.position() + const { T::SHAPE.leaves };
        if let Some(value) = host {
            // SAFETY: the value's leaves are next.
            unsafe { T::pack(value, to) }
        }
        to.seek(end);
    }

    #[inline(always)]
    unsafe fn unpack<'a>(from: &mut Unpacker<'a>) -> Self::Device<'a> {
        let is_some = match const { T::SHAPE.niche } {
            Some(niche) => from.is_nonzero(niche),
            None => from.flag(),
        };
        let end = from.position() + const { T::SHAPE.leaves };
        // SAFETY: the value's leaves are next, and were packed.
        let value = if is_some { Some(unsafe { T::unpack(from) }) } else { None };
        from.seek(end);
        value
    }
}

impl<T: Plain> Plain for Option<T> {}
