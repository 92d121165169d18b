use kernarg::prelude::*;

#[kernel]
fn race(mut group: Group, id: LocalId) {
    if id.x() == 0 {
        group.phase((), |_, ()| ());
    }
}

fn main() {}
