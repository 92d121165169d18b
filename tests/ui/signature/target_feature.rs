use kernarg::prelude::*;

#[kernel]
#[target_feature(enable = "avx2")]
fn wide() {}

fn main() {}
