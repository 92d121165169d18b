use kernarg::prelude::*;

#[kernel(foreign)]
unsafe fn k(n: u32) {}

fn main() {}
