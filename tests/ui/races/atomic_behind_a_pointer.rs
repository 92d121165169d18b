use kernarg::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[kernel]
fn race(mut group: Group, mut out: PerGroup<u32>) {
    let (flag, raise): (_, fn(&AtomicU32)) = (AtomicU32::new(0), |flag| flag.store(1, Relaxed));
    group.phase(0..1, |_, _| raise(&flag));
    group.set(&mut out, flag.into_inner());
}

fn main() {}
