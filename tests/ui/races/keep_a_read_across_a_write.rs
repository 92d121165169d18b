use kernarg::prelude::*;

#[kernel]
fn race(mut group: Group, mut block: Shared<[u32; 64]>) {
    let first = &block[0];
    group.phase(&mut block, |_, slot| *slot = 1);
    assert!(*first == 0);
}

fn main() {}
