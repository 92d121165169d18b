use kernarg::prelude::*;

#[kernel]
fn k(mut out: Each<u32>) {
    *out = unsafe { kernarg::expert::gpu_asm!("v_mvo_b32 $0, $1", "=v,v", (*out) -> u32) };
}

fn main() {}
