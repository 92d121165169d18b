use kernarg::prelude::*;

#[kernel]
fn show(pair: (u32, u32)) {
    kernarg::println!("{pair:?}");
}

fn main() {}
