//! Real kernels, hand-written and from Triton.

use crate::support::tool;
use crate::{code, readelf, wheel};
use std::fs;

#[test]
fn every_code_object_agrees_with_llvm() {
    let (Some(readelf), Some(objdump)) = (tool("llvm-readelf-22"), tool("llvm-objdump-22")) else {
        return;
    };
    let Some(files) = wheel::code_objects() else { return };
    let counts = files.chunks(256).map(|files| readelf::assert_agreement(&readelf, files));
    let counts = counts.fold((0, 0), |sum, count| (sum.0 + count.0, sum.1 + count.1));
    assert_eq!(counts, (2613, 206_569));

    // Disassembly is slow, so it covers a sample.
    for file in files.iter().step_by(100) {
        code::assert_agreement(&objdump, file);
    }
    let preloads = |file: &&_| {
        kernarg_binary::read(&fs::read(file).unwrap()).unwrap()[0].kernels[0].preload.is_some()
    };
    assert_eq!(files.iter().filter(preloads).count(), 112);
}
