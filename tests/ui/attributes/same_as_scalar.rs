use kernarg::prelude::*;

#[kernel]
fn sum(_count: usize, #[len(same_as = _count)] _x: &[f32]) {}

fn main() {}
