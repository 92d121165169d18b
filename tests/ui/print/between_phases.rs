use kernarg::prelude::*;

#[kernel]
fn show(_group: Group, id: WorkgroupId) {
    kernarg::println!("{}", id.x());
}

fn main() {}
