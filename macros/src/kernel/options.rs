//! The options of `#[kernel(…)]`.

use super::grouping::Grouping;
use super::instances::Instances;
use super::tuning::{Constant, Targets};
use darling::ast::NestedMeta;
use darling::util::Override;
use darling::{Error, FromMeta};
use proc_macro2::TokenStream;
use syn::visit_mut::VisitMut;
use syn::{Expr, Lit, Meta};

#[derive(Default, FromMeta)]
#[darling(default)]
pub(super) struct Options {
    pub workgroup: Option<Workgroup>,
    pub layout: Layout,
    pub preload: Option<bool>,
    pub contract: bool,
    pub fast_math: bool,
    pub len: Option<ShortLengths>,
    pub targets: Option<Targets>,
    pub wave: Option<Constant>,
    pub waves_per_unit: Option<Constant>,
    pub registers: Option<Constant>,
    pub deny_spills: bool,
    /// Skips the targets that have no images.
    pub images: bool,
    pub instances: Option<Instances>,
    /// With the kernel's name in its file, if that is not the function's.
    pub foreign: Option<Override<String>>,
    pub barriers: darling::util::Flag,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> darling::Result<Self> {
        let mut options = Self::from_list(&NestedMeta::parse_meta_list(tokens)?)?;
        if options.foreign.is_some() {
            options.layout = Layout::C;
            options.workgroup.get_or_insert(Workgroup::Dynamic);
        }
        Ok(options)
    }
}

/// A name, whether it is written bare or as a string.
fn word(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Group(group) => word(&group.expr),
        Expr::Path(path) => path.path.get_ident().map(ToString::to_string),
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value().trim().to_owned()),
        _ => None,
    }
}

pub(super) enum Workgroup {
    Fixed(Box<Expr>),
    Dynamic,
}

impl FromMeta for Workgroup {
    fn from_meta(meta: &Meta) -> darling::Result<Self> {
        let Meta::NameValue(setting) = meta else {
            let usage = "write `workgroup = 256`, `workgroup = [16, 16]` or `workgroup = dynamic`";
            return Err(Error::custom(usage).with_span(meta));
        };
        let mut value = setting.value.clone();
        Grouping.visit_expr_mut(&mut value);
        Ok(match &value {
            value if word(value).is_some_and(|word| word == "dynamic" || word == "Dynamic") => {
                Self::Dynamic
            }
            Expr::Tuple(tuple) => {
                let sizes = &tuple.elems;
                Self::Fixed(syn::parse_quote_spanned!(tuple.paren_token.span.join()=> [#sizes]))
            }
            value => Self::Fixed(Box::new(value.clone())),
        })
    }
}

#[derive(Default, PartialEq)]
pub(super) enum Layout {
    #[default]
    Ranked,
    C,
}

impl FromMeta for Layout {
    fn from_expr(expr: &Expr) -> darling::Result<Self> {
        match word(expr).map(|word| word.to_lowercase()).as_deref() {
            Some("c") => Ok(Self::C),
            Some("ranked") => Ok(Self::Ranked),
            _ => {
                Err(Error::custom(r#"the layouts are "ranked", the default, and "c""#)
                    .with_span(expr))
            }
        }
    }
}

pub(super) struct ShortLengths;

impl FromMeta for ShortLengths {
    fn from_expr(expr: &Expr) -> darling::Result<Self> {
        match word(expr).as_deref() {
            Some("u32") => Ok(Self),
            _ => Err(Error::custom("write `len = u32` for 32-bit lengths, or nothing for 64")
                .with_span(expr)),
        }
    }
}
