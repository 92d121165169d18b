use kernarg::prelude::*;

#[kernel]
fn map(_op: impl Fn(f32) -> f32) {}

fn main() {}
