use kernarg::prelude::*;

#[kernel]
#[assembly(gfx9, "s_nop 0")]
#[assembly(gfx11, gfx9, "s_nop 1")]
unsafe fn k();

fn main() {}
