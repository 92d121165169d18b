//! The code that a valid kernel becomes.

use super::launch::launch;
use super::model::{Kernel, Param};
use super::options::{Layout, Workgroup};
use super::{foreign, instances, tuning, uses};
use crate::embed::{self, Instance};
use crate::types::ends;
use kernarg_abi::Target;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Attribute, Ident, parse_quote};

/// Turns preload off for a whole build.
const PRELOAD_VARIABLE: &str = "KERNARG_PRELOAD";

pub(super) fn kernel(kernel: &Kernel, source: &str, targets: &[Target]) -> TokenStream {
    let name = kernel.name();
    let (generics, arguments, bounds) = kernel.generics.split_for_impl();
    let (declaration, body, signature) = (declaration(kernel), body(kernel), signature(kernel));
    let (products, launch, checks) = (products(kernel), launch(kernel), checks(kernel, targets));
    let from = Ident::new("from", Span::mixed_site());
    let values: Vec<_> = (0..kernel.params.len())
        .map(|index| format_ident!("value_{index}", span = Span::mixed_site()))
        .collect();
    // Naming each type puts the error on it if it borrows for longer than the launch.
    let types = kernel.params.iter().map(|param| &param.ty);
    let unpacked = kernel.params.iter().map(|param| {
        let unpack = param.item(quote!(unpack));
        quote_spanned!(ends(&param.ty).1=> #unpack(#from))
    });
    let mut places = kernel.assembly.spans.clone();
    tuning::raw_calls(kernel.function.block.to_token_stream(), &mut places);
    let (assembly, bodies) = (&places, kernel.assembly.items(kernel.has_body));
    let (has_body, is_foreign) = (kernel.has_body, kernel.is_foreign());
    let (find_code, code) = if is_foreign {
        (quote!(::core::option::Option::None), if kernel.is_generic() { quote!() } else { checks })
    } else if kernel.is_generic() {
        let instances = kernel.options.instances.iter().flat_map(|instances| &instances.list);
        let registered = instances.map(|instance| {
            let (ty, span) = (&instances::instance_type(name, instance), ends(&instance.args).0);
            Instance { ty, source, span, assembly }.registered(targets)
        });
        (quote!(::kernarg::__private::Instance::find::<Self>()), quote!(#(#registered)*))
    } else {
        let code =
            Instance { ty: &parse_quote!(#name), source, span: name.span(), assembly }.code();
        (quote!(::core::option::Option::Some(&__KERNARG_CODE)), quote!(#code #checks))
    };
    let constants = constants(kernel);
    let (list, safety) = (embed::target_list(targets), safety(kernel));
    let (contract, fast_math) = (kernel.options.contract, kernel.options.fast_math);
    let barriers = barriers(kernel);
    let is_deprecated = kernel.function.attrs.iter().any(|it| it.path().is_ident("deprecated"));
    let allow = is_deprecated.then(|| quote!(#[allow(deprecated)]));
    quote! {
        #declaration
        #allow
        const _: () = {
            impl #generics #name #arguments #bounds {
                #body
                #products
                #launch
            }

            unsafe impl #generics ::kernarg::__private::Kernel for #name #arguments #bounds {
                #[allow(unused_parens, clippy::nonminimal_bool, clippy::double_parens)]
                const SIGNATURE: &'static ::kernarg::__private::Signature<'static> = #signature;
                const CONTRACT: ::core::primitive::bool = #contract;
                const FAST_MATH: ::core::primitive::bool = #fast_math;
                #bodies
                #barriers

                #[inline(always)]
                #[allow(unused_variables, clippy::type_complexity)]
                unsafe fn run<'__launch>(#from: &mut ::kernarg::__private::Unpacker<'__launch>) {
                    #(let #values: #types = unsafe { #unpacked };)*
                    #safety { Self::body(#(#values),*) }
                }
            }

            impl #generics ::kernarg::__private::Launch for #name #arguments #bounds {
                const TARGETS: &'static [::kernarg::Target] = #list;
                const HAS_RUST_BODY: ::core::primitive::bool = #has_body;
                const IS_FOREIGN: ::core::primitive::bool = #is_foreign;

                #[inline(always)]
                fn code() -> ::core::option::Option<&'static ::kernarg::__private::Code> {
                    #find_code
                }

                #constants
            }

            #code
        };
    }
}

fn barriers(kernel: &Kernel) -> Option<TokenStream> {
    let flag = &kernel.options.barriers;
    let needs =
        "`barriers` needs kernarg's cargo feature of that name: `cargo add kernarg -F barriers`";
    flag.is_present().then(|| quote_spanned!(flag.span()=>
        const BARRIERS: bool = { ::core::assert!(::kernarg::__private::HAS_BARRIERS, #needs); true };
    ))
}

fn constants(kernel: &Kernel) -> Option<TokenStream> {
    let names: Vec<_> = kernel.generics.const_params().map(|param| &param.ident).collect();
    (!names.is_empty()).then(|| {
        quote! {
            fn constants() -> &'static [(&'static ::core::primitive::str, &'static dyn ::core::fmt::Display)] {
                &[#((::core::stringify!(#names), &#names)),*]
            }
        }
    })
}

/// Whether an attribute of the function describes the kernel, and not its body.
fn is_outer(attribute: &Attribute) -> bool {
    matches!(attribute.style, syn::AttrStyle::Outer)
        && ["doc", "deprecated"].iter().any(|name| attribute.path().is_ident(name))
}

pub(super) fn declaration(kernel: &Kernel) -> TokenStream {
    let (name, visibility) = (kernel.name(), &kernel.function.vis);
    let attributes = kernel.function.attrs.iter().filter(|attribute| is_outer(attribute));
    // Only its impls have bounds, so that an instance which breaks one is one error.
    let mut generics = kernel.generics.clone();
    generics
        .type_params_mut()
        .for_each(|param| param.bounds = parse_quote!(?::core::marker::Sized));
    let types = generics.type_params().map(|param| &param.ident);
    let (field, derive) = foreign::field(kernel).unzip();
    quote! {
        #(#attributes)*
        #derive
        #[allow(non_camel_case_types, dead_code)]
        #visibility struct #name #generics {
            #field
            _instance: ::core::marker::PhantomData<fn(#(&#types),*)>,
        }
    }
}

pub(super) fn safety(kernel: &Kernel) -> Option<TokenStream> {
    kernel.is_unsafe().then(|| quote!(unsafe))
}

fn body(kernel: &Kernel) -> TokenStream {
    let mut function = kernel.function.clone();
    function.attrs.retain(|attribute| !is_outer(attribute) && !attribute.path().is_ident("inline"));
    function.vis = syn::Visibility::Inherited;
    function.sig.ident = Ident::new("body", Span::call_site());
    function.sig.generics = kernel.lifetimes.clone();
    if kernel.params.iter().any(Param::is_group) {
        super::closures::inline(&mut function.block);
    }
    // The compiler's messages show chains of calls, which start here.
    let inline = if kernarg_compiler::is_child() { quote!(never) } else { quote!(always) };
    // Assembly may be all that uses a parameter.
    let allow = (kernel.assembly.is_given || !kernel.has_body)
        .then(|| quote!(#[allow(unused_variables, unused_mut)]));
    quote! {
        #allow
        #[inline(#inline)]
        #[allow(clippy::too_many_arguments, clippy::inline_always, clippy::needless_pass_by_value)]
        #function
    }
}

fn workgroup(kernel: &Kernel) -> TokenStream {
    match &kernel.options.workgroup {
        None => quote!(::kernarg::__private::Workgroup::DEFAULT),
        Some(Workgroup::Dynamic) => quote!(::kernarg::__private::Workgroup::Dynamic),
        Some(Workgroup::Fixed(size)) => quote!(::kernarg::__private::fixed_workgroup(#size)),
    }
}

fn signature(kernel: &Kernel) -> TokenStream {
    let (options, name) = (&kernel.options, kernel.name().unraw().to_string());
    let params = kernel.params.iter().enumerate().map(|(index, param)| {
        let (name, shape, short_lengths) =
            (param_name(index, param), param.item(quote!(SHAPE)), param.short_lengths);
        let hint = match (&param.preload, &param.lazy) {
            (Some(_), _) => quote!(Preload),
            (_, Some(_)) => quote!(Lazy),
            _ => quote!(None),
        };
        let same_length = match param.same_length.as_ref().and_then(|other| kernel.find(other)) {
            Some(other) => quote!(Some(#other)),
            None => quote!(None),
        };
        quote!(::kernarg::__private::Param {
            name: #name,
            shape: #shape,
            hint: ::kernarg::__private::Hint::#hint,
            short_lengths: #short_lengths,
            same_length: ::core::option::Option::#same_length,
        })
    });
    let (uses::Uses { list, opaque }, tuning) = (uses::of(kernel), tuning::value(kernel));
    let order = if options.layout == Layout::C { quote!(Declared) } else { quote!(Ranked) };
    let (workgroup, preload, short_lengths) =
        (workgroup(kernel), options.preload != Some(false), options.len.is_some());
    quote!(&::kernarg::__private::Signature {
        name: #name,
        params: &[#(#params),*],
        uses: &[#(#list),*],
        opaque: #opaque,
        workgroup: #workgroup,
        order: ::kernarg::__private::Order::#order,
        preload: #preload && ::kernarg::__private::check::preload_switch(::core::option_env!(#PRELOAD_VARIABLE)),
        short_lengths: #short_lengths,
        tuning: #tuning,
    })
}

fn param_name(index: usize, param: &Param) -> String {
    param.ident().map_or_else(|| format!("_{index}"), |ident| ident.unraw().to_string())
}

/// The limits that only rustc can check, each reported at the tokens that it concerns.
fn checks(kernel: &Kernel, targets: &[Target]) -> TokenStream {
    let (name, targets) = (kernel.name(), embed::target_list(targets));
    let layout = quote!(::kernarg::__private::Planned::<#name>::LAYOUT);
    let check = |at: &dyn ToTokens, function: &str, args: TokenStream| {
        let (first, last) = ends(at);
        let call = quote_spanned!(last=> (#args));
        let function = Ident::new(function, first);
        let path = quote_spanned!(first=> ::kernarg::__private::check::#function);
        quote!(const _: () = #path #call;)
    };
    let mut checks = check(name, "kernel", layout.clone());
    checks.extend(check(name, "images", quote!(#layout, #targets)));
    if let Some(Workgroup::Fixed(size)) = &kernel.options.workgroup {
        checks.extend(check(size, "workgroup", quote!(#layout.frame.workgroup)));
    }
    for (index, param) in kernel.params.iter().enumerate() {
        checks.extend(check(&param.pattern, "fits_kernel", quote!(#layout, #index)));
        if param.builtin
            || param.preload.is_some()
            || param.short_lengths
            || param.same_length.is_some()
        {
            checks.extend(check(&param.pattern, "param", quote!(#layout, #index, #targets)));
        }
    }
    checks
}

fn products(kernel: &Kernel) -> TokenStream {
    if let Some(symbol) = &kernel.options.foreign {
        return foreign::products(kernel, symbol.as_ref().explicit().map(String::as_str));
    }
    let visibility = &kernel.function.vis;
    let target = Ident::new("target", Span::mixed_site());
    quote! {
        /// Where each argument lies in the kernarg segment.
        #[allow(dead_code)]
        #visibility const LAYOUT: ::kernarg::Layout<'static> = *::kernarg::__private::Planned::<Self>::LAYOUT;

        /// Which arguments arrive in which registers, and how the rest are loaded.
        #[allow(dead_code)]
        #visibility const fn plan(#target: ::kernarg::Target) -> ::kernarg::Plan<'static> {
            ::kernarg::Plan::new(Self::LAYOUT, #target)
        }

        /// The assembly that fetches the arguments.
        #[inline]
        #[allow(dead_code)]
        #visibility const fn prologue(#target: ::kernarg::Target) -> &'static ::core::primitive::str {
            ::kernarg::__private::Planned::<Self>::prologue(#target)
        }

        /// The embedded code, if this target was built.
        #[inline]
        #[allow(dead_code)]
        #visibility fn code_object(#target: ::kernarg::Target) -> ::core::option::Option<&'static [::core::primitive::u8]> {
            <Self as ::kernarg::__private::Launch>::code()?.object(#target)
        }
    }
}
