use kernarg::prelude::*;

#[derive(KernelArg)]
pub struct Mesh {
    pub points: Vec<f32>,
}

#[kernel]
fn draw(_mesh: Mesh) {}

fn main() {}
