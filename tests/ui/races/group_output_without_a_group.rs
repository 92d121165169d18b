use kernarg::prelude::*;

#[kernel]
fn race(_out: PerGroup<u32>) {}

fn main() {}
