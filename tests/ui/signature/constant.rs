use kernarg::prelude::*;

#[kernel]
const fn nothing() {}

fn main() {}
