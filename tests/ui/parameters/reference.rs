use kernarg::prelude::*;

#[kernel]
fn scale(_by: &f32) {}

fn main() {}
