use kernarg::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[kernel]
fn race(mut group: Group, calls: &[AtomicU32]) {
    group.reduce((), 0, |_, ()| 1, |a, b| a + b + calls[0].fetch_add(1, Relaxed));
}

fn main() {}
