//! The kernels that the tests share.

use kernarg::prelude::*;

/// The line on which `add` indexes.
pub const ADD_LINE: u32 = line!() + 4;

#[kernel(workgroup = 64)]
pub fn add(id: GlobalId, x: &[u32], mut y: Each<u32>) {
    *y = y.wrapping_add(x[id.x()]);
}

#[kernel(workgroup = 64)]
pub fn fill(value: u32, mut y: Each<u32>) {
    *y = value;
}

#[kernel(workgroup = 64)]
pub fn echo(byte: u8, first: bool, wide: u64, second: bool, mut y: Each<(u8, bool, u64, bool)>) {
    *y = (byte, first, wide, second);
}

#[kernel(workgroup = dynamic)]
pub fn nothing() {}

#[kernel(workgroup = 64)]
pub fn unlisted<T: Plain + Copy>(value: T, mut y: Each<T>) {
    *y = value;
}
