use kernarg::prelude::*;

#[derive(KernelArg)]
pub union Bits {
    pub float: f32,
    pub byte: u8,
}

fn main() {}
