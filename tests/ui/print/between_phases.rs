use kernarg::prelude::*;

#[kernel]
fn show(mut group: Group, id: WorkgroupId) {
    kernarg::println!("{}", id.x());
    group.phase(0..2, |at, _| kernarg::println!("{}", at.x()));
}

fn main() {}
