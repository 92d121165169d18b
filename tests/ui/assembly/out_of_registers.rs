use kernarg::prelude::*;

#[kernel(preload = false)]
#[assembly(
    gfx9,
    ".loading on_demand",
    ".reserve s[4:101]",
    "v_mov_b32 v1, {wide:3}"
)]
unsafe fn k(wide: u128);

fn main() {}
