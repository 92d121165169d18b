use kernarg::prelude::*;

#[derive(KernelArg)]
struct GlobalId(u32);

#[kernel]
fn index(_id: GlobalId) {}

fn main() {}
