use kernarg::prelude::*;

#[kernel]
fn race(mut group: Group) {
    let mut count = 0;
    group.phase((), |_, ()| count += 1);
    assert!(count > 0);
}

fn main() {}
