//! A library of kernels that passes strict lints.
#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, clippy::all, clippy::pedantic)]

use kernarg::prelude::*;

/// What to do to each element.
pub trait Op<T> {
    /// The new element.
    fn apply(&self, value: T) -> T;
}

/// Where elements come from.
#[derive(Clone, Copy, KernelArg)]
pub enum Source<'a, T> {
    /// They are all this.
    Constant(T),
    /// A buffer.
    Buffer {
        /// Its elements.
        values: &'a [T],
    },
}

/// Applies `op` to each element.
#[kernel]
pub fn map<T: Copy, F: Op<T> + Copy>(id: GlobalId, op: F, source: Source<T>, mut y: Each<T>) {
    *y = op.apply(match source {
        Source::Constant(value) => value,
        Source::Buffer { values } => values[id.x()],
    });
}

/// Fills a buffer.
#[kernel(workgroup = 64)]
pub fn fill(#[preload] value: u32, mut y: Each<u32>) {
    *y = value;
}
