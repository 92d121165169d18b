use kernarg::prelude::*;

use std::sync::atomic::{AtomicU32, Ordering};

static HITS: AtomicU32 = AtomicU32::new(0);

#[kernel]
fn count() {
    HITS.fetch_add(1, Ordering::Relaxed);
}

fn main() {}
