//! `cargo kernarg` and the readers under it, on files that clang builds during the run.

mod aiter;
mod bad_input;
mod bindings;
mod bundles;
mod check;
mod code;
mod diff;
mod fuzz;
mod inspect;
mod lab;
mod memory;
mod package;
mod ptx;
mod readelf;
#[path = "../../../tests/projects/scratch.rs"]
mod scratch;
#[path = "../../../tests/support/mod.rs"]
mod support;
mod wheel;
