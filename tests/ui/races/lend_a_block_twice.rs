use kernarg::prelude::*;

#[kernel]
fn race(mut group: Group, mut block: Shared<[u32; 64]>) {
    group.phase((&mut block, &mut block), |_, (a, b)| *a = *b);
}

fn main() {}
