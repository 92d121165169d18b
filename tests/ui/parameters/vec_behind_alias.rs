use kernarg::prelude::*;

type Samples = Vec<f32>;

#[kernel]
fn sum(_x: Option<Samples>) {}

fn main() {}
