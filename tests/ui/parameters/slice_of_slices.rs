use kernarg::prelude::*;

#[kernel]
fn sum(_rows: &[&[f32]]) {}

fn main() {}
