use kernarg::prelude::*;

#[kernel]
fn race(_group: Group, sums: &[AtomicF32]) {
    sums[0].fetch_add(1.0);
}

fn main() {}
