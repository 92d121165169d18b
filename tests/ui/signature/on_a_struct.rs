use kernarg::prelude::*;

#[kernel]
pub struct Saxpy;

fn main() {}
