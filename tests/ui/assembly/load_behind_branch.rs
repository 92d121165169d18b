use kernarg::prelude::*;

#[kernel(preload = false)]
#[assembly(
    gfx9,
    ".loading on_demand",
    "s_cbranch_execz skip",
    "v_mov_b32 v1, {n}",
    "skip:",
    "v_mov_b32 v2, {n}"
)]
unsafe fn k(n: u32);

fn main() {}
