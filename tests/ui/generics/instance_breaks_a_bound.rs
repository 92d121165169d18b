use kernarg::prelude::*;

trait Op {}

#[kernel(instances(<f32, u8>))]
fn map<T, F: Op>(_op: F, _y: Each<T>) {}

fn main() {}
