use kernarg::prelude::*;

#[kernel(foreign = "gemm")]
unsafe fn k(#[preload] n: u32);

fn main() {}
