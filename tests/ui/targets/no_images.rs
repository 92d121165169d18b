use kernarg::prelude::*;

#[kernel]
fn corner(image: Image, mut out: Each<[f32; 4]>) {
    *out = image.read([0, 0]);
}

fn main() {}
