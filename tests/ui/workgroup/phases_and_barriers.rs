use kernarg::prelude::*;

#[kernel(barriers)]
fn blocks(_group: Group) {}

fn main() {}
