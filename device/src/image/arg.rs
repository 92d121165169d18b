//! Images and samplers as arguments.

use super::texels::Texels;
use super::{Image, ImageShape, OutputImage, Sampler};
use crate::{Access, KernelArg, Packer, RawSlice, Unpacker};
use core::marker::PhantomData;
use core::{ptr, slice};
use kernarg_abi::{Field, Leaf, Shape};

/// A texture without its type.
#[derive(Clone, Copy, Debug)]
pub struct RawImage {
    /// One byte at its handle, which stands for all of it.
    pub handle: RawSlice,
    /// Its size and format.
    pub shape: ImageShape,
}

/// What `launch` takes for an image. A reference to a `Texture` coerces to it.
#[derive(Debug)]
#[repr(transparent)]
pub struct DeviceImage(
    /// Always one. It is unsized so that `mem::swap` cannot move an image out of its borrow.
    [RawImage],
);

impl DeviceImage {
    /// # Safety
    ///
    /// `raw` describes an image that nothing writes during the borrow.
    #[doc(hidden)]
    pub unsafe fn from_raw(raw: &RawImage) -> &Self {
        // SAFETY: `Self` is transparent.
        unsafe { &*(ptr::from_ref(slice::from_ref(raw)) as *const Self) }
    }

    /// # Safety
    ///
    /// `raw` describes an image that nothing else uses during the borrow.
    #[doc(hidden)]
    pub unsafe fn from_raw_mut(raw: &mut RawImage) -> &mut Self {
        // SAFETY: `Self` is transparent.
        unsafe { &mut *(ptr::from_mut(slice::from_mut(raw)) as *mut Self) }
    }

    /// Its width and height, in texels.
    pub fn size(&self) -> [usize; 2] {
        self.0[0].shape.size()
    }
}

macro_rules! images {
    ($($image:ident: $host:ty, $access:ident;)*) => {$(
        // SAFETY: a handle and a shape. The host's borrow suits the access.
        unsafe impl KernelArg for $image<'_> {
            type Host<'a> = $host;
            type Device<'a> = $image<'a>;
            const SHAPE: &'static Shape<'static> = &{
                const FIELDS: &[Field<'_>] = &Field::list([
                    Field::new("handle", &Shape::leaf::<u64>("image", Leaf::$image), 0, false),
                    Field::new("width", u32::SHAPE, 8, false),
                    Field::new("height", u32::SHAPE, 12, false),
                    Field::new("format", u8::SHAPE, 16, false),
                ]);
                Shape::structure(stringify!($image), 24, 8, FIELDS, &[])
            };

            #[inline(always)]
            unsafe fn pack(host: &Self::Host<'_>, to: &mut Packer<'_>) {
                let RawImage { handle, shape } = host.0[0];
                // SAFETY: the caller vouches for the leaves.
                unsafe {
                    to.address(handle, Access::$access);
                    to.value(shape.width);
                    to.value(shape.height);
                    to.value(shape.format);
                }
            }

            #[inline(always)]
            unsafe fn unpack<'a>(from: &mut Unpacker<'a>) -> $image<'a> {
                // SAFETY: `pack` wrote these. Zero is a format, should the body use none of them.
                unsafe {
                    let handle = from.value();
                    let shape = ImageShape { width: from.value(), height: from.value(), format: from.value() };
                    $image(Texels { handle, shape }, PhantomData)
                }
            }
        }
    )*};
}

images! {
    Image: &'a DeviceImage, Read;
    OutputImage: &'a mut DeviceImage, Write;
}

// SAFETY: one number. It is not `Plain`, since on a GPU it means nothing outside its launch.
unsafe impl KernelArg for Sampler {
    type Host<'a> = Self;
    type Device<'a> = Self;
    const SHAPE: &'static Shape<'static> = &Shape::leaf::<u64>("Sampler", Leaf::Sampler);

    #[inline(always)]
    unsafe fn pack(host: &Self, to: &mut Packer<'_>) {
        // SAFETY: the caller vouches for the leaf.
        unsafe { to.value(host.0) }
    }

    #[inline(always)]
    unsafe fn unpack(from: &mut Unpacker<'_>) -> Self {
        // SAFETY: `pack` wrote it.
        Self(unsafe { from.value() })
    }
}
