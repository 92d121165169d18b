use kernarg::prelude::*;

#[kernel]
fn k(mut group: Group, out: Scatter<u32>) {
    group.waves(0..1, |_, at| out.set(at, 1));
}

fn main() {}
