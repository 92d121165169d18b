use kernarg::prelude::*;

#[kernel(workgroup = [64, 64])]
fn nothing() {}

fn main() -> kernarg::Result<()> {
    let device = Device::cpu();
    nothing::launch(&device, Grid::cover(1))
}
