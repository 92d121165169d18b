use kernarg::prelude::*;

#[kernel(instances(f32))]
fn nothing() {}

fn main() {}
