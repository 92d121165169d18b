use kernarg::prelude::*;

#[kernel]
fn race(out: Scatter<u32>) {
    out.assume_unique().set(0, 1);
}

fn main() {}
