use kernarg::prelude::*;

#[kernel]
fn k(mut out: Each<u32>) {
    *out = unsafe { kernarg::expert::intrinsic!("llvm.amdgcn.perm"(*out, 0.5_f32, 0) -> u32) };
}

fn main() {}
