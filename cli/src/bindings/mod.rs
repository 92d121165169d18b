//! `cargo kernarg bindings`.

mod names;
mod parameters;

use crate::input::{Selection, Variant, by_kernel};
use crate::output::Output;
use kernarg_binary::printable;
use names::{Names, unmangled};
use parameters::Parameter;
use serde::Serialize;
use std::io::{self, Write};
use std::path::PathBuf;

/// A longer signature has a line for each parameter, as rustfmt would give it.
const MAX_LINE: usize = 100;

#[derive(clap::Args)]
pub struct Options {
    /// A code object, an offload bundle, a HIP program or library, or PTX
    file: PathBuf,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Serialize)]
struct Binding<'a> {
    name: &'a str,
    rust_name: String,
    workgroup: Option<[u32; 3]>,
    parameters: Vec<Parameter>,
    declaration: String,
}

#[derive(Serialize)]
struct Report<'a> {
    kernels: Vec<Binding<'a>>,
}

pub fn run(options: &Options, out: &mut Output) -> io::Result<()> {
    let file = options.file.display();
    let mut bytes = Vec::new();
    let objects =
        options.selection.read(&options.file, &mut bytes).map_err(|error| out.fail(&file, error));
    let groups = by_kernel(objects.as_deref().unwrap_or_default());
    if objects.is_ok() && groups.is_empty() {
        out.fail(&file, options.selection.found_nothing());
    }
    let (mut kernels, mut names) = (Vec::new(), Names::default());
    for variants in &groups {
        match Binding::new(variants, &mut names) {
            Ok(binding) => kernels.push(binding),
            Err(cause) => {
                out.fail(&file, format!("`{}` is left out: {cause}", variants[0].kernel.name));
            }
        }
    }
    if out.json {
        return out.finish_json(Report { kernels });
    }
    if !kernels.is_empty() {
        writeln!(
            out,
            "// Written by `cargo kernarg bindings`. Check the types: a file may give only sizes.\n\nuse kernarg::kernel;"
        )?;
    }
    kernels.iter().try_for_each(|binding| writeln!(out, "\n{}", binding.declaration))
}

impl<'a> Binding<'a> {
    fn new(variants: &[Variant<'a>], names: &mut Names) -> Result<Self, String> {
        let Variant { object, kernel } = variants[0];
        if kernel.module.is_some() {
            return Err("kernarg built it, so declare it by its own Rust signature".into());
        }
        let interface = |variant: &Variant<'a>| {
            let arguments = variant.kernel.explicit_arguments();
            let places: Vec<_> = arguments.map(|it| (it.offset, it.size, &it.kind)).collect();
            (places, variant.kernel.required_workgroup)
        };
        let first = interface(&variants[0]);
        if let Some(other) = variants.iter().find(|other| interface(other) != first) {
            let [one, other] = [object, other.object].map(|object| printable(&object.target));
            return Err(format!("it differs between {one} and {other}: choose with `--target`"));
        }
        let mut binding = Self {
            name: &kernel.name,
            parameters: parameters::of(kernel)?,
            rust_name: names.unique(unmangled(&kernel.name), "unnamed"),
            workgroup: kernel.required_workgroup,
            declaration: String::new(),
        };
        binding.declaration = binding.declare();
        Ok(binding)
    }

    fn declare(&self) -> String {
        let Self { name, rust_name, .. } = self;
        let workgroup = self.workgroup.map_or("dynamic".to_owned(), |size| format!("{size:?}"));
        let parameter = |it: &Parameter| format!("{}: {}", it.name, it.rust_type);
        let parameters: Vec<_> = self.parameters.iter().map(parameter).collect();
        let mut signature = format!("pub unsafe fn {rust_name}({});", parameters.join(", "));
        if signature.len() > MAX_LINE && !parameters.is_empty() {
            let parameters = parameters.join(",\n    ");
            signature = format!("pub unsafe fn {rust_name}(\n    {parameters},\n);");
        }
        // `Debug` writes a Rust string literal, whatever the name holds.
        format!("#[kernel(foreign = {name:?}, workgroup = {workgroup})]\n{signature}")
    }
}
