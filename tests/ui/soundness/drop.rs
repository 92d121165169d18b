use kernarg::prelude::*;

#[derive(KernelArg)]
pub struct Guard(u32);

impl Drop for Guard {
    fn drop(&mut self) {}
}

#[kernel]
fn hold(_guard: Guard) {}

fn main() {}
