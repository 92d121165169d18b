use kernarg::prelude::*;

#[kernel]
fn sum<T>(_x: Vec<T>) {}

fn main() {}
