//! What the tools on the way to a device would silently get wrong.

use crate::{opencl, spirv};
use kernarg::Error;
use kernarg::abi::Arena;
use kernarg::prelude::*;

#[kernel]
fn look_up(at: usize, table: &[u32], mut out: Each<u32>) {
    *out = table[at];
}

/// `llc` drops `llvm.trap`, and with it the check that leads there.
#[test]
fn a_bounds_check_survives() {
    let Some(device) = opencl() else { return };
    let (table, mut out) = (device.upload(&[1, 2, 3]).unwrap(), device.upload(&[0]).unwrap());
    let outcome = look_up::launch(&device, Grid::cover(1), 2, &table.slice(..2).unwrap(), &mut out);
    let outcome = outcome.and_then(|()| out.to_vec());
    assert!(matches!(&outcome, Err(Error::Fault { cause, .. }) if cause == "index out of bounds"), "{outcome:?}");
    assert_eq!(out.to_vec().unwrap(), [0], "it read past the slice");
}

/// ocloc would exit with 0, and leave the symbol undefined.
#[test]
fn an_undefined_symbol_is_a_compile_error() {
    let arena = Arena::new();
    let layout = arena.plan(arena.signature("k", [("x", arena.number::<u64>())]));
    let ir = "define void @kernarg.body(ptr %segment, ptr %unused) {
        %x = load ptr, ptr %segment\n%value = call i32 @__kernarg_missing()\nstore i32 %value, ptr %x\nret void\n}
        declare i32 @__kernarg_missing()";
    let error = spirv(ir, &layout, Target::Spirv).unwrap_err();
    assert!(error.contains("it needs `__kernarg_missing`"), "{error}");
}
