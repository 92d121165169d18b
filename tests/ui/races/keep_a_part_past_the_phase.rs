use kernarg::prelude::*;

#[kernel]
fn race(mut group: Group) {
    let _kept = group.private(None::<&mut u32>);
    group.phase((), |_, ()| ());
}

fn main() {}
