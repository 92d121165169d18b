//! ```
//! include!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernel.rs"));
//! fn main() {
//!     assert_eq!(check().unwrap(), places::check().unwrap());
//! }
//! ```
//!
//! rustc reads this one from standard input, so it runs only on the CPU.
//!
//! ```standalone_crate
//! include!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernel.rs"));
//! fn main() {
//!     check();
//! }
//! ```
#![no_std]

include!("../kernel.rs");

#[cfg(test)]
mod tests {
    include!("../kernel.rs");

    #[test]
    fn in_a_unit_test() {
        assert_eq!(check().unwrap(), super::check().unwrap());
    }
}
