use kernarg::prelude::*;

#[kernel]
fn transform(#[preload] _matrix: [f32; 16]) {}

fn main() -> kernarg::Result<()> {
    let device = Device::cpu();
    transform::launch(&device, Grid::cover(1), [0.0; 16])
}
