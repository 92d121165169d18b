use kernarg::prelude::*;

#[kernel]
fn race(mut group: Group, mut block: Shared<[u32; 64]>) {
    group.phase(&mut block, |at, slot| *slot = block[63 - at.x()]);
}

fn main() {}
