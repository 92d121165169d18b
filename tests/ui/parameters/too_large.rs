use kernarg::prelude::*;

#[kernel]
fn filter(taps: [f32; 1024], mut y: Each<f32>) {
    *y = taps[*y as usize];
}

fn main() {}
