//! Images on a device.

use crate::backend::Place;
use crate::{Buffer, DeviceImage, Error, RangeError, Result, Stream, Texel};
use kernarg_device::{ImageShape, RawImage, RawSlice};
use std::fmt;
use std::ops::{Deref, DerefMut};

/// A two-dimensional image on a device, from [`Stream::texture`].
///
/// `launch` takes `&texture` for an [`Image`](crate::Image), and `&mut texture` for an
/// [`OutputImage`](crate::OutputImage). Dropping it waits for the launches that use it.
pub struct Texture<T> {
    /// Its address may be a driver's handle, so no range of it is ever lent.
    texels: Buffer<T>,
    raw: RawImage,
}

impl Stream {
    /// A new texture of `[width, height]` texels, which are given row by row.
    ///
    /// Only the CPU and OpenCL devices have textures.
    pub fn texture<T: Texel>(&self, size: [usize; 2], texels: &[T]) -> Result<Texture<T>> {
        let [width, height] =
            size.map(|side| u32::try_from(side).or(Err(RangeError::Over32Bits(side))));
        let shape = ImageShape { width: width?, height: height?, format: T::FORMAT };
        if size.contains(&0) || size[0] * size[1] != texels.len() {
            return Err(Error::Device(format!(
                "a texture has at least one texel, and one for each place: {} were given for {} by {}",
                texels.len(),
                size[0],
                size[1]
            )));
        }
        // SAFETY: `write` fills it.
        let mut buffer = unsafe { Buffer::uninit(self, Place::Image(shape), texels.len())? };
        self.write(&mut buffer, texels)?;
        let handle = RawSlice { len: 1, element_size: 1, ..buffer.raw() };
        Ok(Texture { texels: buffer, raw: RawImage { handle, shape } })
    }
}

impl<T: Texel> Texture<T> {
    /// Waits for the launches that write the texture, and copies its rows to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.texels.to_vec()
    }

    /// Overwrites every texel, after the launches that use the texture.
    pub fn write(&mut self, texels: &[T]) -> Result<()> {
        self.texels.write(texels)
    }
}

impl<T> Deref for Texture<T> {
    type Target = DeviceImage;

    fn deref(&self) -> &DeviceImage {
        // SAFETY: the texture owns the image.
        unsafe { DeviceImage::from_raw(&self.raw) }
    }
}

impl<T> DerefMut for Texture<T> {
    fn deref_mut(&mut self) -> &mut DeviceImage {
        // SAFETY: the texture owns the image.
        unsafe { DeviceImage::from_raw_mut(&mut self.raw) }
    }
}

impl<T> fmt::Debug for Texture<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Texture").field(&self.raw.shape).finish()
    }
}
