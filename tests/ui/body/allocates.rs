use kernarg::prelude::*;

fn squares(count: usize) -> Vec<u32> {
    (0..count as u32).map(|n| n * n).collect()
}

#[kernel]
fn fill(count: usize, mut y: Each<u32>) {
    *y = squares(count)[*y as usize];
}

fn main() {}
