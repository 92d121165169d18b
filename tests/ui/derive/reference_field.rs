use kernarg::prelude::*;

#[derive(KernelArg)]
pub struct Scale<'a> {
    pub by: &'a f32,
}

fn main() {}
