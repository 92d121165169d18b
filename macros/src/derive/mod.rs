//! `#[derive(KernelArg)]`.

mod expand;
mod host;
mod model;

use crate::errors::Errors;
use proc_macro2::TokenStream;
use quote::quote;

pub(crate) fn expand(item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let Some(input) = errors.check(syn::parse2(item)) else { return quote!(#errors) };
    let argument = model::Argument::new(&input, &mut errors);
    let expansion =
        if errors.is_empty() { expand::argument(&argument) } else { expand::stub(&argument) };
    quote!(#errors #expansion)
}
