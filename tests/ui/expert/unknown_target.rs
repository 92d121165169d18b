use kernarg::prelude::*;

#[kernel(targets(gfx924))]
fn k() {}

fn main() {}
