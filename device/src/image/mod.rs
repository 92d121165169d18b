//! Two-dimensional images, which a kernel samples or writes.

mod arg;
mod sampler;
mod texels;

pub use arg::{DeviceImage, RawImage};
pub use sampler::{Edge, Filter, Sampler};
pub use texels::{Format, ImageShape, Texel};

use crate::hook::{effect, is_gpu};
use core::marker::PhantomData;
use texels::Texels;

// The CPU reads memory instead of calling these.
hooks! {
    ordered_hook fn image_read(image: usize, x: u32, y: u32, texel: *mut [f32; 4]) {}
    ordered_hook fn image_write(image: usize, x: u32, y: u32, texel: *const [f32; 4]) {}
    ordered_hook fn image_sample(image: usize, sampler: u64, x: f32, y: f32, texel: *mut [f32; 4]) {}
}

/// An image that a kernel reads. Its texels are red, green, blue and alpha, as `f32`.
///
/// `launch` takes a `&Texture` for it. Only the CPU and OpenCL have images.
#[derive(Clone, Copy, Debug)]
pub struct Image<'a>(Texels, PhantomData<&'a ()>);

impl Image<'_> {
    /// Its width and height, in texels.
    #[inline(always)]
    pub fn size(&self) -> [usize; 2] {
        self.0.shape.size()
    }

    /// The texel in column `x` of row `y`.
    ///
    /// # Panics
    ///
    /// If that is outside the image.
    #[inline(always)]
    #[track_caller]
    pub fn read(&self, at: [usize; 2]) -> [f32; 4] {
        let ([x, y], mut texel) = (self.0.shape.check(at), [0.0; 4]);
        if is_gpu() {
            image_read(self.0.handle.addr(), x, y, &mut texel);
        } else {
            // SAFETY: the texel is within the image, which is borrowed.
            texel = unsafe { self.0.load(at) };
        }
        texel
    }

    /// The colour at a point, where `[0.0, 0.0]` and `[1.0, 1.0]` are the image's outer corners.
    /// A coordinate that is not finite counts as zero.
    #[inline(always)]
    pub fn sample(&self, sampler: Sampler, at: [f32; 2]) -> [f32; 4] {
        // OpenCL leaves the others undefined. From 2 to the 24th on, every `f32` is a whole number.
        let tame =
            |it: f32| if it.is_finite() { it.clamp(-16_777_216.0, 16_777_216.0) } else { 0.0 };
        let ([x, y], mut texel) = ([tame(at[0]), tame(at[1])], [0.0; 4]);
        if is_gpu() {
            image_sample(self.0.handle.addr(), sampler.0, x, y, &mut texel);
        } else {
            // SAFETY: a sampler asks only for texels within the image, which is borrowed.
            texel = sampler.blend(self.size(), [x, y], |at| unsafe { self.0.load(at) });
        }
        texel
    }
}

/// An image that a kernel writes. `launch` takes a `&mut Texture` for it.
///
/// Any work-item may write any texel. If several write the same one, each of its channels gets one
/// of their values.
#[derive(Clone, Copy, Debug)]
pub struct OutputImage<'a>(Texels, PhantomData<&'a ()>);

impl OutputImage<'_> {
    /// Its width and height, in texels.
    #[inline(always)]
    pub fn size(&self) -> [usize; 2] {
        self.0.shape.size()
    }

    /// Sets the texel in column `x` of row `y`. An image of bytes rounds each channel, and clamps
    /// it to `0.0..=1.0`.
    ///
    /// # Panics
    ///
    /// If that is outside the image.
    #[inline(always)]
    #[track_caller]
    pub fn write(&self, at: [usize; 2], texel: [f32; 4]) {
        let [x, y] = self.0.shape.check(at);
        effect();
        if is_gpu() {
            image_write(self.0.handle.addr(), x, y, &texel);
        } else {
            // SAFETY: the texel is within the image, which the launch borrows exclusively.
            unsafe { self.0.store(at, texel) }
        }
    }
}
