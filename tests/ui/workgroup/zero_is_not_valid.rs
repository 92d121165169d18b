use kernarg::prelude::*;

#[kernel]
fn blocks(_block: Shared<std::num::NonZeroU32>) {}

fn main() {}
