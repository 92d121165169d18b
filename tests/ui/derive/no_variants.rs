use kernarg::prelude::*;

#[derive(KernelArg)]
pub enum Never {}

fn main() {}
