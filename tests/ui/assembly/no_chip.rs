use kernarg::prelude::*;

#[kernel]
#[assembly("s_nop 0")]
unsafe fn k();

fn main() {}
