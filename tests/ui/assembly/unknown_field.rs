use kernarg::prelude::*;

#[kernel]
#[assembly(gfx9, "s_mov_b64 vcc, {x.address}")]
unsafe fn k(x: &[f32]);

fn main() {}
