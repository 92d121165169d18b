use kernarg::prelude::*;

#[kernel(instances(String))]
fn fill<T>(_value: T) {}

fn main() {}
