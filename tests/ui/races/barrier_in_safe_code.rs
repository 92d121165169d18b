use kernarg::prelude::*;

#[kernel]
fn race(id: LocalId) {
    if id.x() == 0 {
        kernarg::port::barrier();
    }
}

fn main() {}
