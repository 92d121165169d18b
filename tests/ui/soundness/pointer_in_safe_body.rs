use kernarg::prelude::*;

#[kernel]
fn poke(at: *mut u32) {
    *at = 1;
}

fn main() {}
