use kernarg::prelude::*;

#[kernel]
#[assembly(gfx924, "s_nop 0")]
unsafe fn k();

fn main() {}
