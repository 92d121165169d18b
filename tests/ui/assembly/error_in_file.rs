use kernarg::prelude::*;

#[kernel]
#[assembly(gfx942, include_str!("error_in_file.s"))]
unsafe fn k(n: u32);

fn main() {}
