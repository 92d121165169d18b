use kernarg::prelude::*;

#[kernel]
fn keep(_y: Each<'static, f32>) {}

fn main() {}
