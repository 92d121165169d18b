//! A place where kernels run.

use crate::backend::Backend;
use crate::{Buffer, Plain, Result, discover};
use bytemuck::Zeroable;
use std::fmt;
use std::sync::Arc;

/// A GPU, or the CPU. Clones are the same device.
#[derive(Clone)]
pub struct Device(pub(crate) Arc<dyn Backend>);

impl Device {
    /// A GPU if there is one, else the CPU. `KERNARG_DEVICE` overrides the choice.
    pub fn best() -> Result<Self> {
        discover::best().map(Self)
    }

    /// The CPU.
    pub fn cpu() -> Self {
        Self(discover::cpu())
    }

    /// Copies `values` into a new buffer.
    pub fn upload<T: Plain>(&self, values: &[T]) -> Result<Buffer<T>> {
        // SAFETY: `write` fills it.
        let mut buffer = unsafe { Buffer::uninit(self, values.len())? };
        buffer.write(values).map(|()| buffer)
    }

    /// A new buffer of zeros.
    pub fn zeros<T: Plain + Zeroable>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: this fills the buffer, and zero is a valid element.
        unsafe {
            let mut buffer = Buffer::<T>::uninit(self, len)?;
            if let bytes @ 1.. = len * size_of::<T>() {
                self.0.zero(buffer.as_mut_ptr().cast(), bytes)?;
            }
            Ok(buffer)
        }
    }

    /// Waits for every launch.
    pub fn synchronize(&self) -> Result<()> {
        self.0.synchronize()
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0.name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
