use kernarg::prelude::*;

#[kernel(workgroup = 0)]
fn nothing() {}

fn main() {}
