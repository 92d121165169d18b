use kernarg::prelude::*;

#[kernel]
#[assembly(gfx9, "v_mov_b32 v1, {cuont}")]
unsafe fn k(count: u32);

fn main() {}
