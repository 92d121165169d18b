use kernarg::prelude::*;

#[kernel]
fn keep(_x: &'static [f32]) {}

fn main() {}
