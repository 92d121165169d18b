use kernarg::prelude::*;

#[kernel]
unsafe fn k(n: u32);

fn main() {}
