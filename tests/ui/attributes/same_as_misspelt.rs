use kernarg::prelude::*;

#[kernel]
fn dot(_left: &[f32], #[len(same_as = _lfet)] _right: &[f32]) {}

fn main() {}
