use kernarg::prelude::*;

struct Light;

#[kernel]
fn shade(_lights: &[Light]) {}

fn main() {}
