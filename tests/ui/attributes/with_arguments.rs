use kernarg::prelude::*;

#[kernel]
fn scale(#[preload(first)] _by: f32) {}

fn main() {}
