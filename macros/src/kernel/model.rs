//! A kernel as it was written.

use super::assembly::Assembly;
use super::grouping::Grouping;
use super::options::Options;
use crate::errors::Errors;
use crate::generics::{self, Rename};
use crate::types::{checked, last_name, leaves, qualified, refuse_unsupported};
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::visit_mut::VisitMut;
use syn::{Attribute, FnArg, Generics, Ident, ItemFn, Pat, PatType, Safety, Type};

/// A parameter of a type with one of these names is not passed by the launcher.
const BUILTINS: &[&str] = &[
    "ClusterId",
    "DispatchId",
    "DispatchPtr",
    "GlobalId",
    "GridSize",
    "Group",
    "LaneId",
    "LocalId",
    "QueuePtr",
    "ScratchSize",
    "Shared",
    "WaveSize",
    "WorkgroupCount",
    "WorkgroupId",
    "WorkgroupSize",
];
const ATTRIBUTES: &[&str] = &["preload", "lazy", "builtin", "len"];
const LINT_LEVELS: &[&str] = &["allow", "expect", "warn", "deny", "forbid"];

pub(super) struct Kernel {
    pub options: Options,
    /// Without the attributes that are ours.
    pub function: ItemFn,
    /// It has a Rust body. Otherwise `function` has an empty one.
    pub has_body: bool,
    pub assembly: Assembly,
    pub params: Vec<Param>,
    /// The type and const parameters, with the bounds that make the parameters arguments.
    pub generics: Generics,
    /// The lifetime parameters, which only the body keeps.
    pub lifetimes: Generics,
}

pub(super) struct Param {
    pub pattern: Pat,
    /// With its lifetime parameters erased.
    pub ty: Type,
    /// Nothing is known to be wrong with the type.
    pub supported: bool,
    /// The type names no generic parameter, so a constant can name it.
    concrete: bool,
    pub builtin: bool,
    pub preload: Option<Attribute>,
    pub lazy: Option<Attribute>,
    pub short_lengths: bool,
    pub same_length: Option<Ident>,
}

impl Kernel {
    pub fn new(
        options: TokenStream,
        mut function: ItemFn,
        has_body: bool,
        errors: &mut Errors,
    ) -> Self {
        Grouping.visit_item_fn_mut(&mut function);
        let mut options = errors.check(Options::parse(options)).unwrap_or_default();
        let assembly = Assembly::take(&mut function.attrs, errors);
        let declared = function.sig.generics.clone();
        let mut params = Vec::new();
        for input in &mut function.sig.inputs {
            if let FnArg::Typed(typed) = input {
                params.push(Param::new(typed, &declared, errors));
            }
        }
        let (mut generics, lifetimes) = generics::split_off_lifetimes(&declared);
        generics::add_bounds(&mut generics, params.iter().map(|param| &param.ty));
        options.instances.iter_mut().for_each(|instances| instances.multiply(&generics, errors));
        Self { options, function, has_body, assembly, params, generics, lifetimes }
    }

    pub fn name(&self) -> &Ident {
        &self.function.sig.ident
    }

    pub fn is_generic(&self) -> bool {
        !self.generics.params.is_empty()
    }

    pub fn is_foreign(&self) -> bool {
        self.options.foreign.is_some()
    }

    pub fn is_unsafe(&self) -> bool {
        matches!(self.function.sig.safety, Safety::Unsafe(_))
    }

    /// The index of the parameter with this name.
    pub fn find(&self, name: &Ident) -> Option<usize> {
        self.params.iter().position(|param| param.is_named(name))
    }
}

impl Param {
    fn new(input: &mut PatType, declared: &Generics, errors: &mut Errors) -> Self {
        let mut param = Self {
            pattern: (*input.pat).clone(),
            ty: Rename::erasing(declared).apply(&input.ty),
            supported: refuse_unsupported(&input.ty, errors),
            concrete: generics::is_concrete(&input.ty, declared),
            builtin: last_name(&input.ty)
                .is_some_and(|name| BUILTINS.iter().any(|known| name == known)),
            preload: None,
            lazy: None,
            short_lengths: false,
            same_length: None,
        };
        input.attrs.retain(|attribute| {
            let keep = is_lint_level(attribute);
            if !keep {
                errors.check(param.apply(attribute));
            }
            keep
        });
        param
    }

    fn apply(&mut self, attribute: &Attribute) -> syn::Result<()> {
        let name = attribute.path().to_token_stream().to_string();
        let refuse = |message: String| Err(syn::Error::new_spanned(attribute, message));
        match &*name {
            "len" => return self.apply_len(attribute),
            "preload" => self.preload = Some(attribute.clone()),
            "lazy" => self.lazy = Some(attribute.clone()),
            "builtin" => self.builtin = true,
            "doc" => return refuse("Rust has no doc comments on parameters: write `//`".into()),
            "cfg" | "cfg_attr" => {
                return refuse("a kernel's parameters cannot depend on `cfg`: put it on the kernel, or on a struct's field".into());
            }
            _ => {
                return refuse(
                    match kernarg_compiler::closest(&name, ATTRIBUTES.iter().copied()) {
                        Some(guess) => {
                            format!("unknown attribute `{name}`: did you mean `{guess}`?")
                        }
                        None => format!(
                            "unknown attribute `{name}`: a parameter takes `{}`",
                            ATTRIBUTES.join("`, `")
                        ),
                    },
                );
            }
        }
        match attribute.meta {
            syn::Meta::Path(_) => Ok(()),
            _ => refuse(format!("write `#[{name}]` alone")),
        }
    }

    fn apply_len(&mut self, attribute: &Attribute) -> syn::Result<()> {
        let usage = || {
            syn::Error::new_spanned(attribute, "write `#[len(u32)]` or `#[len(same_as = other)]`")
        };
        let parsed = attribute.parse_nested_meta(|meta| {
            if meta.path.is_ident("u32") {
                self.short_lengths = true;
            } else if meta.path.is_ident("same_as") {
                self.same_length = Some(meta.value()?.parse()?);
            } else {
                return Err(usage());
            }
            Ok(())
        });
        parsed.map_err(|_| usage())
    }

    /// The one name that it binds, unless it is a pattern.
    pub fn ident(&self) -> Option<&Ident> {
        match &self.pattern {
            Pat::Ident(binding) if binding.subpat.is_none() => Some(&binding.ident),
            _ => None,
        }
    }

    pub fn is_group(&self) -> bool {
        last_name(&self.ty).is_some_and(|name| name == "Group")
    }

    pub fn is_named(&self, name: &Ident) -> bool {
        self.ident().is_some_and(|ident| ident.unraw() == name.unraw())
    }

    /// An item of the trait by which it reaches the body.
    pub fn item(&self, item: TokenStream) -> TokenStream {
        let bound = if self.builtin { "BuiltinParam" } else { "KernelArg" };
        if self.concrete {
            qualified(&checked(&self.ty, leaves(&self.ty, bound)), bound, item)
        } else {
            qualified(&self.ty, bound, item)
        }
    }
}

pub(super) fn is_lint_level(attribute: &Attribute) -> bool {
    LINT_LEVELS.iter().any(|level| attribute.path().is_ident(level))
}
