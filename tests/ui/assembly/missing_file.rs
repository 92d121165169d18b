use kernarg::prelude::*;

#[kernel]
#[assembly(gfx942, include_str!("missing.s"))]
unsafe fn k(n: u32);

fn main() {}
