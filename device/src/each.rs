//! The output of which every work-item owns one element.

use crate::{Access, DeviceSlice, KernelArg, Packer, Plain, Unpacker};
use core::ops::{Deref, DerefMut};
use kernarg_abi::Shape;

/// This work-item's own element of a buffer. It dereferences to `T`.
///
/// The element is the one at the item's linear id, and items past the buffer's end do not run.
/// Every `Each` of a launch has the same length.
#[derive(Debug)]
pub struct Each<'a, T>(&'a mut T);

impl<T> Deref for Each<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for Each<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

// SAFETY: an address and a length. The host's borrow is exclusive, and no two items have one id.
unsafe impl<T: Plain> KernelArg for Each<'_, T> {
    type Host<'a> = &'a mut DeviceSlice<T>;
    type Device<'a> = Each<'a, T>;
    const SHAPE: &'static Shape<'static> = &Shape::each(T::SHAPE);

    #[inline(always)]
    unsafe fn pack(host: &Self::Host<'_>, to: &mut Packer<'_>) {
        // SAFETY: the caller vouches for the leaves.
        unsafe { to.buffer(host.raw(), Access::Write) }
    }

    #[inline(always)]
    unsafe fn unpack<'a>(from: &mut Unpacker<'a>) -> Each<'a, T> {
        // SAFETY: an item runs only if its linear id is below the buffer's length.
        unsafe {
            let elements = from.value::<*mut T>();
            from.seek(from.position() + 1);
            Each(&mut *elements.add(from.item.linear))
        }
    }
}
