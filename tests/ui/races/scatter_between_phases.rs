use kernarg::prelude::*;

#[kernel]
fn race(_group: Group, out: Scatter<u32>) {
    out.set(0, 1);
}

fn main() {}
