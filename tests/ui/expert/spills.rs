use kernarg::prelude::*;

#[kernel(deny_spills)]
fn k(at: usize, mut out: Each<u32>) {
    let mut table = [0; 1000];
    table[at] = 1;
    *out = table[*out as usize];
}

fn main() {}
