use kernarg::prelude::*;

#[kernel(preload = false)]
fn scale(#[preload] _by: f32) {}

fn main() {}
