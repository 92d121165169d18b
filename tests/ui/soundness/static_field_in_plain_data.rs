use kernarg::prelude::*;

type Forever = &'static [f32];

#[derive(KernelArg)]
pub struct Table {
    pub values: Forever,
}

fn main() {}
