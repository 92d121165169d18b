use kernarg::prelude::*;

#[kernel]
fn scale(#[prelaod] _by: f32) {}

fn main() {}
