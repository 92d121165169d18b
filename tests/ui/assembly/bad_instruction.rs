use kernarg::prelude::*;

#[kernel]
#[assembly(
    gfx9,
    "v_mov_b32 v1, {n}",
    "v_bogus v1, {n}",
    "s_nop 0"
)]
unsafe fn k(n: u32);

fn main() {}
