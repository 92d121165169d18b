use kernarg::prelude::*;

#[kernel(foreign)]
fn k(n: u32);

fn main() {}
