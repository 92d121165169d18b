//! The functions by which the host runs a kernel.

use super::expand::safety;
use super::model::Kernel;
use crate::types::{ends, last_name};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Ident;

pub(super) fn launch(kernel: &Kernel) -> TokenStream {
    let (visibility, safety) = (&kernel.function.vis, safety(kernel));
    let [device, grid, to] =
        ["device", "grid", "to"].map(|name| Ident::new(name, Span::mixed_site()));
    let (mut params, mut packs) = (Vec::new(), Vec::new());
    for (index, param) in kernel.params.iter().enumerate().filter(|(_, param)| !param.builtin) {
        // Without the user's own span, a lint about the name is not reported twice.
        let name = match param.ident() {
            Some(ident)
                if ![&device, &grid, &to].contains(&ident) && kernel.find(ident) == Some(index) =>
            {
                let mut ident = ident.clone();
                ident.set_span(Span::call_site());
                ident
            }
            _ => format_ident!("_argument_{index}"),
        };
        // A bare type parameter can be inferred from the argument, and its projection cannot.
        let is_bare = matches!(&param.ty, syn::Type::Path(path) if path.path.get_ident().is_some())
            && kernel
                .generics
                .type_params()
                .any(|generic| Some(&generic.ident) == last_name(&param.ty));
        let host = if is_bare { param.ty.to_token_stream() } else { param.item(quote!(Host<'_>)) };
        params.push(quote!(#name: #host));
        let pack = param.item(quote!(pack));
        packs.push(quote_spanned!(ends(&param.ty).1=> #pack(&#name, #to);));
    }
    // The child needs no host code.
    let call = if kernarg_compiler::is_child() {
        quote!(::core::unreachable!())
    } else {
        quote!(unsafe { ::kernarg::__private::launch::<Self>(#device, #grid, #[inline(always)] |#to| { #(#packs)* }) })
    };
    let safety_doc = kernel
        .is_unsafe()
        .then(|| quote!(#[doc = "\n# Safety\n\nThe arguments meet what the kernel requires."]));
    quote! {
        /// Runs the kernel over a grid. A fault in its body is an error here, or at the next wait or read.
        #safety_doc
        #[inline]
        #[allow(dead_code, unused_variables, non_snake_case, clippy::too_many_arguments, clippy::type_complexity)]
        #visibility #safety fn launch(#device: &::kernarg::Device, #grid: ::kernarg::Grid, #(#params),*) -> ::kernarg::Result<()> {
            #call
        }
    }
}
