use kernarg::prelude::*;

#[kernel]
fn map(_op: fn(f32) -> f32) {}

fn main() {}
