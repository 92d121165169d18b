use kernarg::prelude::*;

#[kernel(instances(N = [1, 2]))]
fn k<const N: usize, const M: usize>() {}

fn main() {}
