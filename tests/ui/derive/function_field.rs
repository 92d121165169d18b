use kernarg::prelude::*;

#[derive(KernelArg)]
pub struct Op {
    pub apply: fn(f32) -> f32,
}

fn main() {}
