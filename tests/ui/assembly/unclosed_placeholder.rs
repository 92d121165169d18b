use kernarg::prelude::*;

#[kernel]
#[assembly(gfx9, "s_nop 0", "v_mov_b32 v1, {n")]
unsafe fn k(n: u32);

fn main() {}
