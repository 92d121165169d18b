//! `println!` for a kernel's body.

use kernarg_abi::print::MAX_VALUES;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, LitStr, Result, Token, parse_quote};

struct Line {
    format: LitStr,
    /// Each value with its name, if it has one. Those that the format captures come last.
    values: Vec<(Option<Ident>, Expr)>,
}

impl Parse for Line {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let format =
            if input.is_empty() { LitStr::new("", Span::call_site()) } else { input.parse()? };
        let mut values = Vec::new();
        while !input.is_empty() {
            input.parse::<Token![,]>()?;
            if input.peek(Ident) && input.peek2(Token![=]) && !input.peek2(Token![==]) {
                let (name, _) = (input.parse::<Ident>()?, input.parse::<Token![=]>()?);
                values.push((Some(name), input.parse()?));
            } else if !input.is_empty() {
                values.push((None, input.parse()?));
            }
        }
        for name in captures(&format)? {
            if !values.iter().flat_map(|(known, _)| known).any(|known| known.unraw() == name) {
                let variable = match &*name.to_string() {
                    "self" | "Self" | "super" | "crate" | "_" => name.clone(),
                    text => Ident::new_raw(text, name.span()),
                };
                values.push((Some(name), parse_quote!(#variable)));
            }
        }
        if let Some((_, extra)) = values.get(MAX_VALUES) {
            let message = format!("a kernel prints at most {MAX_VALUES} values in a line");
            return Err(Error::new_spanned(extra, message));
        }
        Ok(Self { format, values })
    }
}

/// The names in a format's braces. Its other mistakes are left to rustc.
fn captures(format: &LitStr) -> Result<Vec<Ident>> {
    let (text, mut names) = (format.value().replace("{{", ""), Vec::new());
    for (inside, _) in text.split('{').skip(1).filter_map(|rest| rest.split_once('}')) {
        let (name, options) = inside.split_once(':').unwrap_or((inside, ""));
        // Before the alignment stands the fill, which may be any character.
        let options = options.rsplit(['<', '^', '>']).next().unwrap_or(options);
        if options.contains(['$', '*']) {
            let message =
                "a kernel cannot take a width or a precision from a value: write the number";
            return Err(Error::new(format.span(), message));
        }
        if let Ok(mut name) = Ident::parse_any.parse_str(name) {
            name.set_span(format.span());
            names.push(name.unraw());
        }
    }
    Ok(names)
}

pub(crate) fn println(input: TokenStream) -> TokenStream {
    syn::parse2(input).map_or_else(Error::into_compile_error, expand)
}

/// The CPU formats the values themselves, which also lets rustc check the format against them.
fn expand(Line { format, values }: Line) -> TokenStream {
    let names: Vec<_> =
        values.iter().map(|(name, _)| name.as_ref().map(|name| quote!(#name =))).collect();
    let identity = (format.value(), quote!(#(#names),*).to_string(), values.len());
    let number = BuildHasherDefault::<DefaultHasher>::new().hash_one(identity) | 1;
    let local = |(index, (_, value)): (usize, &(_, Expr))| {
        format_ident!("value{index}", span = Span::mixed_site().located_at(value.span()))
    };
    let locals: Vec<_> = values.iter().enumerate().map(local).collect();
    let sent = locals.iter().map(|local| {
        quote_spanned!(local.span()=> ::kernarg::__private::printing::Printable::value(#local))
    });
    let labels = values
        .iter()
        .map(|(name, _)| name.as_ref().map(|name| name.unraw().to_string()).unwrap_or_default());
    let (values, indices) = (values.iter().map(|(_, value)| value), 0..locals.len());
    let (private, received) =
        (quote!(::kernarg::__private::printing), Ident::new("_received", Span::mixed_site()));
    quote! {
        match (#(&(#values),)*) {
            (#(#locals,)*) => {
                ::kernarg::__private::submit!(#private::Format {
                    number: #number,
                    print: |#received| #private::line(::core::format_args!(#format, #(#names #received[#indices]),*)),
                    text: #format,
                    names: &[#(#labels),*],
                });
                #private::effect();
                if #private::is_gpu() {
                    #private::send(#number, [#(#sent),*])
                } else {
                    #private::line(::core::format_args!(#format, #(#names *#locals),*))
                }
            }
        }
    }
}
