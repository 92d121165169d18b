//! C headers through a C and a C++ compiler.

use crate::{samples, support};
use fastrand::Rng;
use kernarg_abi::{Arena, Shape, Signature};
use std::process::Command;

#[test]
fn headers_compile_and_their_assertions_bite() {
    let Some(clang) = support::tool("clang-22") else { return };
    let arena = Arena::new();
    let mut source = String::new();
    for seed in 0..200 {
        let name = arena.text(&format!("{seed} */ kernel"));
        let signature = Signature { name, ..samples::random(&arena, &mut Rng::with_seed(seed)) };
        source += &arena.plan(signature).c_header();
    }
    let (short, float) = (arena.number::<i16>(), arena.number::<f32>());
    let pair = arena.structure("Pair", [("b", float)]);
    let params = [("a", pair), ("a_b", short), ("x", arena.keep(Shape::slice(float)))];
    source += &arena.plan(arena.signature("k", params)).c_header();
    source += "void fill(struct k_args *k, float **f, int16_t **s) {
        *f = &k->arg_a_b; *s = &k->arg_a_b_; k->arg_x_ptr = f; k->arg_x_len = 1; }\n";

    let compiles = |source: &str, language: &str, standard: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, source).unwrap();
        let flags = ["-fsyntax-only", "-Wall", "-pedantic", "-Werror", "-x", language, standard];
        let output = Command::new(&clang).args(flags).arg(file.path()).output().unwrap();
        output.status.success().then_some(()).ok_or(String::from_utf8(output.stderr).unwrap())
    };
    assert_eq!(compiles(&source, "c", "-std=c11"), Ok(()));
    assert_eq!(compiles(&source, "c++", "-std=c++11"), Ok(()));
    let edited = source.replace("float arg_a_b;", "double arg_a_b;");
    assert!(compiles(&edited, "c", "-std=c11").unwrap_err().contains("static assertion failed"));
}
