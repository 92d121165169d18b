use kernarg::prelude::*;

#[kernel]
fn fill(mut y: Each<f32>) {
    *y = 1_u32;
}

fn main() {}
