//! Instantiates a library's generic kernel.

use kernarg::prelude::*;
use library::{Op, SourceHost, fill, map};

#[derive(Clone, Copy, KernelArg)]
struct Add(u32);

impl Op<u32> for Add {
    fn apply(&self, value: u32) -> u32 {
        value + self.0
    }
}

kernarg::instantiate!(library::map<u32, Add>);

fn main() -> kernarg::Result<()> {
    let device = Device::cpu();
    let (mut x, mut y) = (device.upload(&[0; 2])?, device.upload(&[0; 2])?);
    fill::launch(&device, Grid::cover(2), 4, &mut x)?;
    map::launch(&device, Grid::cover(2), Add(3), SourceHost::Buffer { values: &x }, &mut y)?;
    let built = [fill::code_object, map::<u32, Add>::code_object].map(|it| it(Target::Gfx942).is_some());
    print!("{:?} {built:?}", y.to_vec()?);
    Ok(())
}
