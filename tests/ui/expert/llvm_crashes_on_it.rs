use kernarg::expert::intrinsic;
use kernarg::prelude::*;

#[kernel]
fn k(mut x: Each<u32>) {
    *x = unsafe { intrinsic!("llvm.amdgcn.permlane64"(*x) -> u32) };
}

fn main() {}
