use kernarg::prelude::*;

type Id = GlobalId;

#[kernel]
fn index(_id: Id) {}

fn main() {}
