use kernarg::prelude::*;

#[kernel]
fn race(mut group: Group) {
    let mut values = [0; 64];
    group.phase(&mut values, |_, _| ());
}

fn main() {}
