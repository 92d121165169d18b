use kernarg::prelude::*;

#[kernel(workgrop = 64)]
fn nothing() {}

fn main() {}
