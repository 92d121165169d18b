use kernarg::prelude::*;

#[kernel]
fn sum(_x: &Buffer<f32>) {}

fn main() {}
