use kernarg::prelude::*;

#[kernel]
fn shade(_light: Light) {}

fn main() {}
