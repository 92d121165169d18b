use kernarg::prelude::*;

#[kernel(workgroup = 64, workgroup = 128)]
fn nothing() {}

fn main() {}
