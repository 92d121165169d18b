//! Images, whose address is their `cl_mem`, and samplers.

use super::commands::forget;
use super::{OpenCl, failed};
use crate::backend::Handle;
use crate::{Edge, Filter, Result, Sampler};
use cl3::command_queue::{enqueue_read_image, enqueue_write_image};
use cl3::types::{CL_BLOCKING, CL_TRUE, cl_mem};
use cl3::{ext, memory, sampler};
use kernarg_device::{Access, Format, ImageShape};
use std::ptr::{null, null_mut};

/// What a kernel with images may need besides them.
#[derive(Clone, Copy)]
pub(super) struct Sampling {
    /// In the order of [`Sampler::ALL`].
    pub samplers: [Handle; Sampler::ALL.len()],
    /// Stands for an image in an absent `Option`: the driver wants every parameter set.
    pub blank: Handle,
}

impl OpenCl {
    pub(super) fn create_image(
        &self,
        ImageShape { width, height, format }: ImageShape,
    ) -> Result<cl_mem> {
        let channel =
            if format == Format::Floats { memory::CL_FLOAT } else { memory::CL_UNORM_INT8 };
        let format = ext::cl_image_format {
            image_channel_order: memory::CL_RGBA,
            image_channel_data_type: channel,
        };
        // SAFETY: zero is right for the rest of the description, and the context is this device's.
        unsafe {
            let description = ext::cl_image_desc {
                image_type: memory::CL_MEM_OBJECT_IMAGE2D,
                image_width: width as usize,
                image_height: height as usize,
                ..std::mem::zeroed()
            };
            memory::create_image(
                self.context()?,
                memory::CL_MEM_READ_WRITE,
                &format,
                &description,
                null_mut(),
            )
        }
        .map_err(failed(format_args!("creating a texture of {width} by {height}")))
    }

    pub(super) fn sampling(&self) -> Result<Sampling> {
        let create = || {
            let mut samplers = [Handle::default(); _];
            for (new, (filter, edge)) in samplers.iter_mut().zip(Sampler::ALL) {
                let filter = if filter == Filter::Linear {
                    ext::CL_FILTER_LINEAR
                } else {
                    ext::CL_FILTER_NEAREST
                };
                let edge = if edge == Edge::Repeat {
                    ext::CL_ADDRESS_REPEAT
                } else {
                    ext::CL_ADDRESS_CLAMP_TO_EDGE
                };
                new.0 = sampler::create_sampler(self.context()?, CL_TRUE, edge, filter)
                    .map_err(failed("creating a sampler"))?;
            }
            let blank =
                self.create_image(ImageShape { width: 1, height: 1, format: Format::Bytes })?;
            Ok(Sampling { samplers, blank: Handle(blank) })
        };
        self.sampling.get_or_init(create).clone()
    }
}

/// Reads or writes a whole image, and waits until that is done.
///
/// # Safety
///
/// The stream and the image are one device's, and `rows` has room for the image's texels.
pub(super) unsafe fn copy(
    stream: Handle,
    (image, shape): (*const u8, ImageShape),
    access: Access,
    rows: *const u8,
) -> Result<()> {
    let copy = if access == Access::Read { enqueue_read_image } else { enqueue_write_image };
    let ([width, height], image, rows) =
        (shape.size(), image.cast_mut().cast(), rows.cast_mut().cast());
    let (origin, region) = ([0; 3], [width, height, 1]);
    // SAFETY: the caller vouches for all of it.
    forget(unsafe {
        copy(stream.0, image, CL_BLOCKING, origin.as_ptr(), region.as_ptr(), 0, 0, rows, 0, null())
    })
    .map_err(failed("copying a texture"))
}
