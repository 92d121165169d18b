//! `cargo kernarg`.

fn main() {}
