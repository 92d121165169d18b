use kernarg::prelude::*;

#[kernel]
fn race(_group: Group, mut block: Shared<[u32; 64]>) {
    block[0] = 1;
}

fn main() {}
