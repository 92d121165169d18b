use kernarg::prelude::*;

fn fibonacci(n: u32) -> u32 {
    if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
}

#[kernel]
fn fill(mut y: Each<u32>) {
    *y = fibonacci(*y);
}

fn main() {}
