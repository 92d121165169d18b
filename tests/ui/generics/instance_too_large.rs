use kernarg::prelude::*;

#[kernel(instances(2000))]
fn filter<const N: usize>(taps: [f32; N], mut y: Each<f32>) {
    *y = taps[*y as usize];
}

fn main() {}
