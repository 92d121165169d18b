use kernarg::prelude::*;

#[kernel]
fn map(_op: &dyn Fn(f32) -> f32) {}

fn main() {}
