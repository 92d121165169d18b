use kernarg::prelude::*;

#[kernel]
fn race(mut group: Group) {
    group.phase((), |_, ()| _ = group.size());
}

fn main() {}
