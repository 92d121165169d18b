use kernarg::prelude::*;

#[kernel]
fn show(value: u32) {
    kernarg::println!("{} {}", value);
}

fn main() {}
