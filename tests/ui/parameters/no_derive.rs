use kernarg::prelude::*;

struct Light(f32);

#[kernel]
fn shade(_light: Light) {}

fn main() -> kernarg::Result<()> {
    let device = Device::cpu();
    shade::launch(&device, Grid::cover(1), Light(1.0))
}
