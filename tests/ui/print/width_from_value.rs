use kernarg::prelude::*;

#[kernel]
fn show(value: f32, digits: usize) {
    kernarg::println!("{:.*}", digits, value);
}

fn main() {}
