use kernarg::prelude::*;

#[kernel]
fn show(value: u32) {
    println!("{value}");
}

fn main() {}
