//! A declared signature against a kernel's own.

use crate::lab::{Lab, PTX};
use kernarg_binary::{Declared, Error, read};

const fn value(name: &str, offset: usize, size: usize) -> Declared<'_> {
    Declared { name, offset, size, pointer: false }
}

const fn pointer(name: &str, offset: usize) -> Declared<'_> {
    Declared { name, offset, size: 8, pointer: true }
}

const SAXPY: [Declared; 4] =
    [value("a", 0, 4), pointer("x", 8), pointer("y", 16), value("n", 24, 4)];

#[test]
fn only_the_kernels_own_signature_passes() {
    let Some(lab) = Lab::new() else { return };
    let bytes = lab.code_object("k.co", "gfx942", "");
    let object = &read(&bytes).unwrap()[0];
    let [a, x, y, n] = SAXPY;
    assert_eq!(object.check("saxpy", &SAXPY).unwrap().name, "saxpy");
    object.check("saxpy", &[a, value("_pad", 4, 4), x, y, n]).unwrap();
    object.check("saxpy", &[value("_unused", 0, 4), x, y, n]).unwrap();
    assert!(matches!(object.check("daxpy", &SAXPY), Err(Error::NoKernel(_))));

    let wrong: [&[Declared]; 8] = [
        &[a, x, y],
        &[value("a", 0, 8), x, y, n],
        &[value("a", 4, 4), x, y, n],
        &[a, value("x", 8, 8), y, n],
        &[a, value("lost", 4, 4), x, y, n],
        &[a, value("_pad", 8, 8), y, n],
        &[a, x, y, n, value("_over_hidden", 32, 4)],
        &[a, x, y, n, value("_past_the_end", 4000, 4)],
    ];
    for declared in wrong {
        assert!(matches!(object.check("saxpy", declared), Err(Error::Mismatch(_))), "{declared:?}");
    }
    let error = object.check("saxpy", &[a, x, y, pointer("n", 24), value("m", 32, 4)]).unwrap_err();
    let expected = "\
the declaration of `saxpy` does not match its code
    declared             in the code
    0..4     value a     0..4     value
    8..16    pointer x   8..16    pointer
    16..24   pointer y   16..24   pointer
  ! 24..32   pointer n   24..28   value
  ! 32..36   value m     nothing
  !                      32..36   hidden_block_count_x";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn an_unmarked_ptx_word_may_be_a_pointer() {
    let object = &read(PTX.as_bytes()).unwrap()[0];
    let with =
        |second, last| [value("a", 0, 1), second, value("c", 16, 6), value("d", 24, 4), last];
    object.check("blend", &with(pointer("b", 8), pointer("e", 32))).unwrap();
    object.check("blend", &with(pointer("b", 8), value("e", 32, 8))).unwrap();
    object.check("blend", &with(value("b", 8, 8), pointer("e", 32))).unwrap_err();
}
