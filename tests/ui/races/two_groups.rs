use kernarg::prelude::*;

#[kernel]
fn race(_one: Group, _other: Group) {}

fn main() {}
