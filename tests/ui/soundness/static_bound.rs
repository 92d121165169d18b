use kernarg::prelude::*;

#[kernel]
fn keep<'a: 'static>(_x: &'a [f32]) {}

fn main() {}
