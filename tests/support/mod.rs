//! What several test programs share.
#![allow(dead_code, reason = "each program uses a part")]

use std::io::Write;
use std::path::PathBuf;
use std::{env, io};

/// Set where every outside tool is installed, so that a skipped test is a failure.
const NO_SKIPS: &str = "KERNARG_TEST_NO_SKIPS";

/// Says that the running test is skipped for want of `what`.
#[expect(clippy::explicit_write, reason = "the harness would swallow `eprintln!`")]
pub fn skip(what: &str) {
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    assert!(env::var_os(NO_SKIPS).is_none(), "{test} needs {what}");
    writeln!(io::stderr(), "SKIPPED {test}: it needs {what}").unwrap();
}

/// A program on the `PATH`. If there is none, the test is skipped and should return.
pub fn tool(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file());
    if found.is_none() {
        skip(name);
    }
    found
}

/// The file or folder that `variable` names. If it is unset, the test is skipped and should return.
pub fn path_from(variable: &str, what: &str) -> Option<PathBuf> {
    let found = env::var_os(variable).map(PathBuf::from);
    if found.is_none() {
        skip(&format!("{what}, named by {variable}"));
    }
    found
}
