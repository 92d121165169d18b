use kernarg::prelude::*;

#[kernel]
fn wrong(_x: Vec<f32>, _fine: u32, _name: String) {}

fn main() {}
