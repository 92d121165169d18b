use kernarg::prelude::*;

type Forever = &'static [f32];

#[derive(KernelArg)]
pub struct Both<'a> {
    pub now: &'a [f32],
    pub ever: Forever,
}

fn main() {}
