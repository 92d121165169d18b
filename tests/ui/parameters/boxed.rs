use kernarg::prelude::*;

#[kernel]
fn sum(_x: Box<[f32]>) {}

fn main() {}
