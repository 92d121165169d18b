//! `y += a * x` on the best device.

fn main() {}
