use kernarg::prelude::*;

#[kernel]
fn race(mut group: Group, mut block: Shared<[u32; 64]>) {
    group.phase(block.atomics(), |_, all| all.store(0, block[1]));
}

fn main() {}
