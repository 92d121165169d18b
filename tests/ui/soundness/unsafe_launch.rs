use kernarg::prelude::*;

#[kernel]
unsafe fn poke(_at: *mut u32) {}

fn main() -> kernarg::Result<()> {
    let device = Device::cpu();
    poke::launch(&device, Grid::cover(1), std::ptr::null_mut())
}
