use kernarg::prelude::*;

#[kernel(workgroup(16, 16))]
fn nothing() {}

fn main() {}
