use kernarg::prelude::*;

#[kernel]
fn scale(#[preload] #[lazy] _by: f32) {}

fn main() {}
