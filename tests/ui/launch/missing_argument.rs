use kernarg::prelude::*;

#[kernel]
fn scale(_by: f32, _times: u32) {}

fn main() -> kernarg::Result<()> {
    let device = Device::cpu();
    scale::launch(&device, Grid::cover(1), 2.0)
}
