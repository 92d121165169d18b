use kernarg::prelude::*;

#[kernel(layout = "rust")]
fn nothing() {}

fn main() {}
