use kernarg::prelude::*;

#[kernel]
fn race(_group: Group, out: GroupTile<u32, 4, 4>) {
    out[[0, 0]] = 1;
}

fn main() {}
