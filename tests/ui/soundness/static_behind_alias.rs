use kernarg::prelude::*;

type Forever = &'static [f32];

#[kernel]
fn keep(_x: Forever) {}

fn main() {}
