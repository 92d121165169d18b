use kernarg::prelude::*;

#[kernel]
fn race(mut group: Group) {
    let count = std::cell::Cell::new(0);
    group.phase((), |_, ()| count.set(count.get() + 1));
}

fn main() {}
