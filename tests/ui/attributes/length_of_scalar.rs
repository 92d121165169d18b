use kernarg::prelude::*;

#[kernel]
fn scale(#[len(u32)] _by: f32) {}

fn main() {}
