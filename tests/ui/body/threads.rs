use kernarg::prelude::*;

#[kernel]
fn nap() {
    std::thread::yield_now();
}

fn main() {}
