//! What can be told from a type's syntax, and how generated code names a type.

use crate::errors::Errors;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit::{self, Visit};
use syn::{Ident, Type};

/// Looks through parentheses, and the invisible ones of `macro_rules`.
pub(crate) fn peel(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => peel(&group.elem),
        Type::Paren(paren) => peel(&paren.elem),
        other => other,
    }
}

/// The last name of a path type.
pub(crate) fn last_name(ty: &Type) -> Option<&Ident> {
    let Type::Path(path) = peel(ty) else { return None };
    path.path.segments.last().map(|segment| &segment.ident)
}

/// The spans of the first and last tokens. Stable Rust cannot join them, but tokens that start
/// with one and end with the other cover the same text.
pub(crate) fn ends(tokens: impl ToTokens) -> (Span, Span) {
    let mut spans = tokens.into_token_stream().into_iter().map(|token| token.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    (first, spans.last().unwrap_or(first))
}

/// `<ty as ::kernarg::__private::bound>::item`, covering just the user's type. If the bound fails,
/// every mention then fails at the same place, and rustc reports one error.
pub(crate) fn qualified(ty: &Type, bound: &str, item: TokenStream) -> TokenStream {
    let (first, last) = ends(ty);
    let bound = Ident::new(bound, last);
    let item = item.into_iter().map(|mut token| {
        token.set_span(last);
        token
    });
    let (open, close) = (
        quote_spanned!(first=> <),
        quote_spanned!(last=> as ::kernarg::__private::#bound>::#(#item)*),
    );
    quote!(#open #ty #close)
}

/// The same type, or one about which rustc keeps silent if `count`, a constant, has an error.
pub(crate) fn checked(ty: &Type, count: TokenStream) -> Type {
    let (first, last) = ends(ty);
    let open = quote_spanned!(first=> ::kernarg::__private::Checked<);
    Type::Verbatim(quote_spanned!(last=> #open #ty, { #count }>))
}

/// A `count` for [`checked`], which has an error unless `ty` implements `bound`.
pub(crate) fn leaves(ty: &Type, bound: &str) -> TokenStream {
    // Of the type rustc gives the trait's own message. Of the constant it may suggest `&&T`.
    let [device, shape] =
        [quote!(Device<'_>), quote!(SHAPE)].map(|item| qualified(ty, bound, item));
    quote!(let _: #device; #shape.leaves)
}

/// `&(place)`, covering the text of `ty` for the same reason as [`qualified`].
pub(crate) fn borrow_at(ty: &Type, place: TokenStream) -> TokenStream {
    let (first, last) = ends(ty);
    let place = quote_spanned!(last=> (#place));
    quote_spanned!(first=> &#place)
}

/// Reports the types that are never arguments, where the syntax allows a better message than a
/// failed bound would give. Returns whether there was none.
pub(crate) fn refuse_unsupported(ty: &Type, errors: &mut Errors) -> bool {
    let mut finder = Unsupported(None);
    finder.visit_type(ty);
    finder.0.inspect(|(part, message)| errors.at(part, message)).is_none()
}

pub(crate) const NOT_STATIC: &str = "a kernel borrows a buffer only for the launch: leave `'static` \
    out of a parameter, and give a struct a lifetime parameter, as in `&'a [T]`";

struct Unsupported<'a>(Option<(&'a dyn ToTokens, &'static str)>);

impl<'a> Visit<'a> for Unsupported<'a> {
    fn visit_type(&mut self, ty: &'a Type) {
        let message = match ty {
            Type::Reference(reference) if reference.mutability.is_some() => {
                "every work-item would hold this `&mut`: take `Each<T>` to write one element for \
                 each item, `Each<[T]>`, `Tile`, `PerGroup` or `Scatter` to write others, or a slice of atomics"
            }
            Type::FnPtr(_) | Type::TraitObject(_) | Type::ImplTrait(_) => {
                "a kernel cannot be passed the host's code: make it generic over a trait, as in \
                 `fn map<F: Op>(op: F)`, and list its `instances(…)`"
            }
            Type::Infer(_) => "write the type out",
            Type::Ptr(_) => return,
            _ if last_name(ty).is_some_and(|name| name == "PhantomData") => return,
            _ => return visit::visit_type(self, ty),
        };
        self.0.get_or_insert((ty, message));
    }

    fn visit_lifetime(&mut self, lifetime: &'a syn::Lifetime) {
        if lifetime.ident == "static" {
            self.0.get_or_insert((lifetime, NOT_STATIC));
        }
    }

    fn visit_expr(&mut self, _: &'a syn::Expr) {}
}
