use kernarg::prelude::*;

#[kernel]
fn greet(_name: &str) {}

fn main() {}
