use kernarg::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[kernel]
fn race(_group: Group, counts: &[AtomicU32]) {
    counts[0].fetch_add(1, Relaxed);
}

fn main() {}
