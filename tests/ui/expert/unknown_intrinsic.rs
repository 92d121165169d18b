use kernarg::prelude::*;

#[kernel]
fn k(mut out: Each<u32>) {
    *out = unsafe { kernarg::expert::intrinsic!("llvm.amdgcn.prem"(*out, 0, 0) -> u32) };
}

fn main() {}
