use kernarg::prelude::*;

#[kernel(wave = 32)]
fn k() {}

fn main() {}
