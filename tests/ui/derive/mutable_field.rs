use kernarg::prelude::*;

#[derive(KernelArg)]
pub struct Out<'a> {
    pub y: &'a mut [f32],
}

#[kernel]
fn fill(_out: Out) {}

fn main() {}
