use kernarg::prelude::*;

type Forever = Tensor<'static, f32, 2>;

#[kernel]
fn keep(_view: Forever) {}

fn main() {}
