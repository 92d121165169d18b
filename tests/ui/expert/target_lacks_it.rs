use kernarg::prelude::*;

#[kernel]
fn k(mut out: Each<u32>) {
    *out = unsafe { kernarg::expert::intrinsic!("llvm.amdgcn.sudot4"(true, *out, true, 1, 0, false) -> u32) };
}

fn main() {}
