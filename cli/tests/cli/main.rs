//! `cargo kernarg` and the readers under it, on files that clang builds during the run.

mod aiter;
mod bad_input;
mod bindings;
mod check;
mod code;
mod diff;
mod fuzz;
mod inspect;
mod lab;
mod memory;
mod ptx;
mod readelf;
#[path = "../../../tests/support/mod.rs"]
mod support;
mod wheel;
