//! What phases become on an AMD GPU.

use crate::collectives::histogram;
use crate::phases::{product, tree_sum};
use crate::support::tool;
use kernarg::Target;

fn disassemble(code: fn(Target) -> Option<&'static [u8]>) -> Option<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, code(Target::Gfx942)?).unwrap();
    let output = std::process::Command::new(tool("llvm-objdump-22")?)
        .arg("-d")
        .arg(file.path())
        .output()
        .unwrap();
    Some(String::from_utf8(output.stdout).unwrap())
}

#[test]
fn only_barriers_that_order_something_are_left() {
    let Some(code) = disassemble(product::code_object) else { return };
    // One after each phase of the loop, and at most one after zeroing.
    assert!((2..=3).contains(&code.matches("s_barrier").count()), "{code}");
}

#[test]
fn workgroup_memory_is_reached_directly() {
    for code in [product::code_object, tree_sum::code_object, histogram::code_object]
        .map(disassemble)
        .into_iter()
        .flatten()
    {
        assert!(
            code.contains("ds_write") && !code.contains("flat_") && !code.contains("scratch_"),
            "{code}"
        );
    }
}
