//! Reads GPU code objects.
//!
//! [`read`] takes an AMD code object, an offload bundle, a HIP program or library, or PTX text. It
//! trusts no size, offset or name in them, so it also serves to keep a cut-off or corrupt file away
//! from a driver. [`Object::check`] then compares a declared signature with a kernel's arguments.
#![forbid(unsafe_code)]

mod amd;
mod bundle;
mod check;
mod chip;
pub mod code;
#[cfg(feature = "compressed")]
mod compressed;
mod descriptor;
mod elf;
mod error;
mod metadata;
mod model;
mod ptx;
mod text;

pub use bundle::expansion_limit;
pub use check::{Declared, Mismatch};
pub use descriptor::Descriptor;
pub use error::Error;
pub use model::{Access, AddressSpace, Argument, Format, Kernel, Kind, Object, Preload, Registers};
pub use text::printable;

/// Reads and validates every code object in a file, in the file's order.
pub fn read(file: &[u8]) -> Result<Vec<Object<'_>>, Error> {
    if file.is_empty() {
        Err(Error::Empty)
    } else if file.starts_with(elf::MAGIC) {
        let elf = elf::Elf::parse(file)?;
        if elf.is_amd_gpu() {
            return Ok(vec![amd::read(&elf)?]);
        }
        bundle::read(elf.section(".hip_fatbin").ok_or(Error::NoGpuCode)?, file.len())
    } else if bundle::is_bundle(file) {
        bundle::read(file, file.len())
    } else {
        Ok(vec![ptx::read(file)?])
    }
}
