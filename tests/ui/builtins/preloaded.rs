use kernarg::prelude::*;

#[kernel]
fn index(#[preload] _id: GlobalId) {}

fn main() {}
