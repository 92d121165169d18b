use kernarg::prelude::*;

#[kernel]
fn race(mut group: Group) {
    let values = group.private(0_u32);
    group.phase((), |_, ()| drop(std::hint::black_box(&values)));
}

fn main() {}
