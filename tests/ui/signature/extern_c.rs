use kernarg::prelude::*;

#[kernel]
extern "C" fn nothing() {}

fn main() {}
