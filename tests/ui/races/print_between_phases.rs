use kernarg::prelude::*;

#[kernel]
fn race(_group: Group) {
    kernarg::println!("once, or once for each item?");
}

fn main() {}
