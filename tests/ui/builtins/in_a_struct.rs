use kernarg::prelude::*;

#[derive(KernelArg)]
pub struct Context {
    pub id: GlobalId,
}

fn main() {}
