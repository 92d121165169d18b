use kernarg::prelude::*;

#[kernel]
async fn fetch() {}

fn main() {}
