use kernarg::prelude::*;

#[kernel(workgroup = [2, 2, 2, 2])]
fn nothing() {}

fn main() {}
