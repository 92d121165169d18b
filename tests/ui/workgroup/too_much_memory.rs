use kernarg::prelude::*;

#[kernel]
fn blocks(_a: Shared<[f32; 8192]>, _b: Shared<[f32; 8192]>) {}

fn main() {}
