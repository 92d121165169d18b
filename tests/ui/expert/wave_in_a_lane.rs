use kernarg::prelude::*;

#[kernel]
fn k(mut group: Group) {
    group.waves(0..1, |wave, _| _ = wave.lanes(|_| wave.ballot(|_| true)));
}

fn main() {}
