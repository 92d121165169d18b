//! Buffers that a kernel reads.

use crate::{Access, DeviceSlice, KernelArg, Packer, Plain, Unpacker};
use kernarg_abi::Shape;

// SAFETY: an address and a length. The host's shared borrow keeps writers away, and plain data
// has no interior mutability.
unsafe impl<T: Plain> KernelArg for &[T] {
    type Host<'a> = &'a DeviceSlice<T>;
    type Device<'a> = &'a [T];
    const SHAPE: &'static Shape<'static> = &Shape::slice(T::SHAPE);

    #[inline(always)]
    unsafe fn pack(host: &Self::Host<'_>, to: &mut Packer<'_>) {
        // SAFETY: the caller vouches for the leaves.
        unsafe { to.buffer(host.raw(), Access::Read) }
    }

    #[inline(always)]
    unsafe fn unpack<'a>(from: &mut Unpacker<'a>) -> &'a [T] {
        // SAFETY: these are the address and length of a buffer of `T` that is borrowed for `'a`.
        unsafe {
            let address = from.read_only_address();
            // Or a GPU would test it each time that `get` makes an `Option`.
            core::hint::assert_unchecked(!address.is_null());
            core::slice::from_raw_parts(address.cast(), from.length())
        }
    }
}
