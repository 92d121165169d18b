//! Prints where an instance can fault, and its PTX.

use kernarg::__private::Launch;
use kernarg::prelude::*;

fn greeting() -> &'static str {
    "hello"
}

fn helper(x: u32) -> u32 {
    x ^ 11111
}

#[kernel]
fn add<const N: u32>(id: GlobalId, x: &[u32], mut y: Each<u32>) {
    *y = helper(x[id.x()]).wrapping_mul(limits::FACTOR) | N;
}

mod limits;

fn main() {
    let code = format!("{:?}", add::<0>::code());
    let line = code.split("line: ").nth(1).unwrap().split(' ').next().unwrap();
    let ptx = add::<0>::code_object(Target::Sm75).unwrap();
    print!("{} at line {line}\n{}", greeting(), str::from_utf8(ptx).unwrap());
}
