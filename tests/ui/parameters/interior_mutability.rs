use kernarg::prelude::*;

#[kernel]
fn count(_hits: &[std::cell::Cell<u32>]) {}

fn main() {}
