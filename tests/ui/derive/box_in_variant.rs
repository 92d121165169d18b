use kernarg::prelude::*;

#[derive(KernelArg)]
pub enum Tree {
    Leaf(u32),
    Branch(Box<u32>),
}

fn main() {}
