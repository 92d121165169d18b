//! A place where kernels run.

use crate::backend::Backend;
use crate::{Buffer, Error, Plain, Result, cpu};
use std::sync::{Arc, LazyLock};
use std::{env, fmt};

/// Overrides the choice of [`Device::best`].
const DEVICE_VARIABLE: &str = "KERNARG_DEVICE";

/// A GPU, or the CPU. Clones are the same device.
#[derive(Clone)]
pub struct Device(pub(crate) Arc<dyn Backend>);

impl Device {
    /// A GPU if there is one, else the CPU. `KERNARG_DEVICE` overrides the choice.
    pub fn best() -> Result<Self> {
        match env::var(DEVICE_VARIABLE).unwrap_or_default().trim().to_lowercase().as_str() {
            "" | "cpu" | "cpu:0" => Ok(Self::cpu()),
            other => Err(Error::Device(format!("there is no device `{}`", other.escape_debug()))),
        }
    }

    /// The CPU.
    pub fn cpu() -> Self {
        static CPU: LazyLock<Device> = LazyLock::new(|| Device(Arc::new(cpu::Cpu::new())));
        CPU.clone()
    }

    /// Copies `values` into a new buffer.
    pub fn upload<T: Plain>(&self, values: &[T]) -> Result<Buffer<T>> {
        Buffer::upload(self, values)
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
