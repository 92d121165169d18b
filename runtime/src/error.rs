//! What can go wrong.

use crate::RangeError;

/// The result of anything that uses a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A result on the way to a launch. It fits in registers, where a whole [`Error`] would be copied
/// from one place on the stack to the next.
pub(crate) type Hot<T> = Result<T, Box<Error>>;

/// Why something could not be done. `Debug` shows the same text as `Display`, so that a `main`
/// which returns it prints a sentence.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A launch was refused, and nothing ran.
    #[error("cannot launch `{kernel}`: {cause}")]
    Launch {
        /// The kernel's name.
        kernel: &'static str,
        /// What is wrong with the arguments, the grid or the build.
        cause: String,
    },
    /// A work-item panicked. What the launch wrote is incomplete, and the device is still usable.
    #[error("`{kernel}` faulted at {file}:{line} in work-item {item:?}: {cause}")]
    Fault {
        /// The kernel's name.
        kernel: &'static str,
        /// The panic's message. A GPU keeps only a literal one.
        cause: String,
        /// The source file.
        file: String,
        /// The line in it.
        line: u32,
        /// The global id of one item that panicked.
        item: [usize; 3],
    },
    /// A driver refused a call, or its device is full or lost.
    #[error("{doing} failed: {name} ({code})")]
    Driver {
        /// What was asked of the driver.
        doing: String,
        /// The driver's own name for the error, such as `hipErrorOutOfMemory`.
        name: String,
        /// Its number.
        code: i32,
    },
    /// A file of kernels cannot be written or read, lacks a kernel, or has it with other arguments
    /// than were declared.
    #[error("{0}")]
    File(String),
    /// A device is missing, or cannot do what was asked.
    #[error("{0}")]
    Device(String),
    /// A range or a shape does not fit its buffer.
    #[error(transparent)]
    Range(#[from] RangeError),
}

impl From<Box<Error>> for Error {
    #[cold]
    fn from(boxed: Box<Error>) -> Self {
        *boxed
    }
}

impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}
