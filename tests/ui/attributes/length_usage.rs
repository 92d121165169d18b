use kernarg::prelude::*;

#[kernel]
fn sum(#[len(32)] _x: &[f32]) {}

fn main() {}
