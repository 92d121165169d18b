use kernarg::prelude::*;

#[kernel]
#[assembly(
    gfx9,
    "v_mov_b32 v1, {id.x}",
    ".release id",
    "v_mov_b32 v2, {id.x}"
)]
unsafe fn k(id: GlobalId);

fn main() {}
