use kernarg::prelude::*;

#[kernel]
fn scale(#[cfg(unix)] _by: f32) {}

fn main() {}
