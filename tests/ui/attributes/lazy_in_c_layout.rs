use kernarg::prelude::*;

#[kernel(layout = "c")]
fn scale(#[lazy] _by: f32) {}

fn main() {}
