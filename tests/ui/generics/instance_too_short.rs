use kernarg::prelude::*;

#[kernel(instances(f32))]
fn fill<T, const N: usize>(_value: [T; N]) {}

fn main() {}
