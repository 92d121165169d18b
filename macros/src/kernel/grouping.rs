//! Keeps the meaning of a kernel that `macro_rules` writes.
//!
//! `$e * 2` with `$e = a + b` arrives with invisible parentheses, which rustc ignores when a
//! procedural macro gives them back. They must become real ones.

use proc_macro2::{Delimiter, Group, Spacing, Span, TokenStream, TokenTree};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, parse_quote_spanned};

pub(super) struct Grouping;

fn has_loose_operator(expr: &Expr) -> bool {
    use Expr::{Assign, Binary, Cast, Closure, Range, RawAddr, Reference, Unary};
    matches!(
        expr,
        Assign(_)
            | Binary(_)
            | Cast(_)
            | Closure(_)
            | Range(_)
            | RawAddr(_)
            | Reference(_)
            | Unary(_)
    )
}

impl VisitMut for Grouping {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(syn::ExprGroup { attrs, expr: inner, .. }) = expr
            && (has_loose_operator(inner) || matches!(&**inner, Expr::Lit(it) if is_negative(it)))
        {
            // No lint calls parentheses from an expansion needless.
            *expr = parse_quote_spanned!(Span::mixed_site()=> #(#attrs)* (#inner));
        }
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        call.tokens = in_tokens(std::mem::take(&mut call.tokens));
    }

    // A negative literal in these cannot have parentheses.
    fn visit_pat_mut(&mut self, _: &mut syn::Pat) {}

    fn visit_generic_argument_mut(&mut self, argument: &mut syn::GenericArgument) {
        if !matches!(argument, syn::GenericArgument::Const(Expr::Group(_))) {
            visit_mut::visit_generic_argument_mut(self, argument);
        }
    }
}

fn is_negative(literal: &syn::ExprLit) -> bool {
    quote::ToTokens::to_token_stream(&literal.lit).to_string().starts_with('-')
}

/// A macro's input has no known grammar, so a group changes only next to what would split it.
fn in_tokens(tokens: TokenStream) -> TokenStream {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let rewrite = |(index, token): (usize, &TokenTree)| {
        let TokenTree::Group(group) = token else { return token.clone() };
        let (before, after) = (tokens[..index].last(), tokens.get(index + 1));
        let inside = in_tokens(group.stream());
        let is_split = |expr| match expr {
            Expr::Unary(_) | Expr::Reference(_) | Expr::RawAddr(_) => after.is_some_and(is_postfix),
            Expr::Lit(literal) => is_negative(&literal) && after.is_some_and(is_postfix),
            _ => {
                has_loose_operator(&expr)
                    && (before.into_iter().chain(after).any(is_operator)
                        || after.is_some_and(is_postfix))
            }
        };
        let is_invisible = group.delimiter() == Delimiter::None;
        let (delimiter, span) =
            match is_invisible && syn::parse2(inside.clone()).is_ok_and(is_split) {
                true => (Delimiter::Parenthesis, Span::mixed_site()),
                false => (group.delimiter(), group.span()),
            };
        let mut group = Group::new(delimiter, inside);
        group.set_span(span);
        group.into()
    };
    tokens.iter().enumerate().map(rewrite).collect()
}

fn is_operator(token: &TokenTree) -> bool {
    match token {
        TokenTree::Punct(punct) => !",;".contains(punct.as_char()),
        TokenTree::Ident(word) => word == "as",
        _ => false,
    }
}

/// A field, a method, a call or an index, and not a range.
fn is_postfix(token: &TokenTree) -> bool {
    match token {
        TokenTree::Punct(punct) => {
            ".?".contains(punct.as_char()) && punct.spacing() == Spacing::Alone
        }
        TokenTree::Group(group) => {
            matches!(group.delimiter(), Delimiter::Parenthesis | Delimiter::Bracket)
        }
        _ => false,
    }
}
