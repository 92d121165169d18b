use kernarg::prelude::*;

#[kernel]
fn race(mut group: Group, mut block: Shared<[u32; 64]>) {
    let _kept = group.private(None::<kernarg::Atomics<u32>>);
    group.phase(block.atomics(), |_, _| ());
}

fn main() {}
