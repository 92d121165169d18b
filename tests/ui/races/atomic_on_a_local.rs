use kernarg::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[kernel]
fn race(mut group: Group, mut out: PerGroup<u32>) {
    let count = AtomicU32::new(0);
    group.phase((), |_, ()| _ = count.fetch_add(1, Relaxed));
    group.set(&mut out, count.into_inner());
}

fn main() {}
