use kernarg::prelude::*;

#[kernel]
fn race(_group: Group, out: PerGroup<u32>) {
    *out += 1;
}

fn main() {}
