use kernarg::prelude::*;

#[kernel]
fn k(mut out: Each<u32>) {
    *out = unsafe { kernarg::expert::intrinsic!("llvm.amdgcn.ds.swizzle"(*out, *out) -> u32) };
}

fn main() {}
