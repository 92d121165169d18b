use kernarg::prelude::*;

#[kernel(len = u16)]
fn sum(_x: &[f32]) {}

fn main() {}
