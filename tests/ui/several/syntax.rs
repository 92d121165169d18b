use kernarg::prelude::*;

#[kernel(workgrop = 64)]
async fn wrong(#[prelaod] _a: f32, _y: &mut [f32], _x: Vec<f32>) -> u32 {
    0
}

fn main() {}
