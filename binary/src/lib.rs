//! Reads GPU code objects.
#![forbid(unsafe_code)]

mod descriptor;

pub use descriptor::Descriptor;

/// Why a code object cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is not a well-formed ELF file.
    #[error("not a valid code object: {0}")]
    Elf(#[from] object::Error),
    /// It has no such kernel.
    #[error("the code object has no descriptor for `{0}`")]
    NoKernel(String),
}
