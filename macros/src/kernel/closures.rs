//! Has the closures of phases inlined.

use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprMethodCall, parse_quote};

/// The CPU has a copy of a body for each instruction set. A closure with several callers is often
/// left out of line, where it is neither vectorised nor compiled for any of them.
pub(super) fn inline(body: &mut Block) {
    Inline.visit_block_mut(body);
}

struct Inline;

impl VisitMut for Inline {
    // Stable Rust takes an attribute on a closure only where that is an argument.
    fn visit_expr_method_call_mut(&mut self, call: &mut ExprMethodCall) {
        for argument in &mut call.args {
            if let Expr::Closure(closure) = argument
                && !closure.attrs.iter().any(|attribute| attribute.path().is_ident("inline"))
            {
                closure.attrs.push(parse_quote!(#[inline(always)]));
            }
        }
        visit_mut::visit_expr_method_call_mut(self, call);
    }
}
