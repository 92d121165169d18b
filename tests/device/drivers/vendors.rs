//! The back ends against the vendors' libraries, and the stand-in against their headers.

use super::with_library;
use crate::{alone, refused, support};
use kernarg::Device;
use kernarg_stand_in::codes::{CONSTANTS, ERRORS};
use kernarg_stand_in::{Kind, SIGNATURES, Vendor};
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

/// Every symbol is looked up before the driver is started.
#[test]
fn the_real_hip_has_every_symbol_and_says_that_there_is_no_gpu() {
    let Some(library) = support::path_from("KERNARG_TEST_HIP_LIBRARY", "libamdhip64") else {
        return;
    };
    let look = || {
        refused(Device::best(), &["starting the driver failed: hipErrorNoDevice (100)"]);
        Ok(())
    };
    alone(|it| with_library(it.env("ROCR_VISIBLE_DEVICES", ""), "hip", &library), look);
}

#[test]
fn nvidias_stub_has_every_symbol_and_counts_as_no_gpu() {
    let Some(library) = support::path_from("KERNARG_TEST_CUDA_STUB", "the stub of libcuda") else {
        return;
    };
    let look = || {
        refused(Device::best(), &["starting the driver failed", "(34)"]);
        Ok(())
    };
    alone(|it| with_library(it, "cuda", &library), look);
}

/// `Param<T>::value` is a parameter's size, and `Param<T>::result` that of what it points to.
const PRELUDE: &str = "#include <stddef.h>
template <class T> struct Param { enum { value = sizeof(T) }; };
template <class T> struct Param<T *> { enum { value = sizeof(T *) }; static constexpr size_t result() { return sizeof(T); } };
template <class F> struct Call;
template <class R, class... A> struct Call<R(A...)> {
  enum { count = sizeof...(A), status = sizeof(R) };
  template <size_t N> using At = Param<__type_pack_element<N, A...>>;
};
";

/// C++ that compiles only if the stand-in agrees with the header.
fn claims(vendor: Vendor) -> String {
    let (mut source, side) = (PRELUDE.to_owned(), vendor as usize);
    let mut claim = |text: String| writeln!(source, "static_assert({text});").unwrap();
    for call in SIGNATURES {
        for (_, symbol) in call.symbols.iter().filter(|(of, _)| *of == vendor) {
            let of = format!("Call<decltype({symbol})>");
            claim(format!("{of}::count == {} && {of}::status == 4", call.params.len()));
            for (index, param) in call.params.iter().enumerate() {
                claim(match param {
                    Kind::Value(size) => format!("{of}::At<{index}>::value == {size}"),
                    Kind::Result(size) => format!("{of}::At<{index}>::result() == {size}"),
                });
            }
        }
    }
    let errors = ERRORS.iter().map(|(code, names)| (*code as u32, names[side].to_str().unwrap()));
    for (value, name) in errors.chain(CONSTANTS.iter().map(|both| both[side])) {
        if !name.is_empty() {
            // A cast of an address is a constant only to this built-in.
            let number = format!("(size_t)({name})");
            claim(format!("(__builtin_constant_p({number}) ? {number} : {number}) == {value}"));
        }
    }
    source
}

/// What clang finds wrong with `source`, after the header.
fn complaints(clang: &Path, folder: &Path, header: &str, source: &str) -> String {
    let file = tempfile::Builder::new().suffix(".cpp").tempfile().unwrap();
    std::fs::write(&file, source).unwrap();
    let mut command = Command::new(clang);
    command.args([
        "-fsyntax-only",
        "-w",
        "-D__HIP_PLATFORM_AMD__",
        "-D__HIP_DISABLE_CPP_FUNCTIONS__",
    ]);
    let output =
        command.args(["-include", header, "-I"]).args([folder, file.path()]).output().unwrap();
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_stand_in_has_the_signatures_and_numbers_of_the_headers() {
    let Some(clang) = support::tool("clang-22") else { return };
    let Some(headers) = support::path_from("KERNARG_TEST_HEADERS", "HIP's and CUDA's headers")
    else {
        return;
    };
    for (vendor, folder, header) in [
        (Vendor::Hip, "amd/include", "hip/hip_runtime_api.h"),
        (Vendor::Cuda, "nvidia/include", "cuda.h"),
    ] {
        let (folder, claims) = (headers.join(folder), claims(vendor));
        assert_eq!(complaints(&clang, &folder, header, &claims), "");
        let wrong = claims.replace("result() == 8", "result() == 4");
        assert!(complaints(&clang, &folder, header, &wrong).contains("static assertion failed"));
    }
}
