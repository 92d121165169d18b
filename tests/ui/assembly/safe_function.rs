use kernarg::prelude::*;

#[kernel]
#[assembly(gfx9, "s_nop 0")]
fn k() {}

fn main() {}
