//! A macro that gives another number each time that rustc runs it.

use proc_macro::TokenStream;

#[proc_macro]
pub fn process_id(_: TokenStream) -> TokenStream {
    format!("{}_usize", std::process::id()).parse().unwrap()
}

#[proc_macro]
pub fn is_second_run(_: TokenStream) -> TokenStream {
    std::env::args().any(|word| word.starts_with("--emit=llvm-bc")).to_string().parse().unwrap()
}

/// Replaces an item with a statement that reads the caller's `hidden`.
#[proc_macro_attribute]
pub fn read_hidden(_: TokenStream, _: TokenStream) -> TokenStream {
    "*y = hidden;".parse().unwrap()
}
