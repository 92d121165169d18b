use kernarg::prelude::*;

#[kernel]
#[assembly(gfx9, "\
    s_nop 0\n s_nop 1
    s_mov_b64 vcc, {n}
    s_nop 0
")]
unsafe fn k(n: u32);

fn main() {}
