use kernarg::prelude::*;

#[kernel]
fn blocks(_a: Shared<[f32]>, _b: Shared<[u32]>) {}

fn main() {}
