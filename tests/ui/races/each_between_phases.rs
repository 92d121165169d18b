use kernarg::prelude::*;

#[kernel]
fn race(_group: Group, mut y: Each<u32>) {
    *y += 1;
}

fn main() {}
