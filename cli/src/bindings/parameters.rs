//! Rust parameters whose C layout is a kernel's own.

use super::names::Names;
use kernarg_binary::{Access, AddressSpace, Argument, Kernel, Kind, printable};
use serde::Serialize;

const POINTER_SIZE: usize = 8;
/// That of `u128`.
const MAX_ALIGN: usize = 16;

/// Each Rust number type, its size, and its other names in OpenCL C, AMD's metadata and PTX.
const NUMBERS: [(&str, usize, &[&str]); 10] = [
    ("i8", 1, &["char", "s8"]),
    ("u8", 1, &["uchar"]),
    ("i16", 2, &["short", "s16"]),
    ("u16", 2, &["ushort"]),
    ("i32", 4, &["int", "s32"]),
    ("u32", 4, &["uint"]),
    ("i64", 8, &["long", "s64"]),
    ("u64", 8, &["ulong"]),
    ("f32", 4, &["float"]),
    ("f64", 8, &["double"]),
];

#[derive(Serialize)]
pub struct Parameter {
    pub name: String,
    #[serde(rename = "type")]
    pub rust_type: String,
    pub offset: usize,
    pub size: usize,
}

/// The kernel's parameters, or why it cannot be declared.
pub fn of(kernel: &Kernel) -> Result<Vec<Parameter>, String> {
    let (mut parameters, mut names, mut end) = (Vec::new(), Names::default(), 0_usize);
    let explicit = kernel.explicit_arguments().count();
    for (index, argument) in kernel.arguments[..explicit].iter().enumerate() {
        let &Argument { offset, size, .. } = argument;
        let (rust_type, align) = rust_type(argument).ok_or_else(|| {
            let kind = printable(argument.kind.name());
            format!("Rust cannot pass the {kind} of {size} bytes at offset {offset}")
        })?;
        if end.next_multiple_of(align) != offset {
            let (name, size) = (format!("_pad{end}"), offset - end);
            parameters.push(Parameter {
                name,
                rust_type: format!("[u8; {size}]"),
                offset: end,
                size,
            });
        }
        // PTX compilers number parameters after the kernel's whole symbol.
        let numbered = |name: &&str| {
            name.strip_prefix(&kernel.name).is_some_and(|it| it.starts_with("_param_"))
        };
        let wanted = argument.name.as_deref().filter(|name| !numbered(name)).unwrap_or_default();
        let name = names.unique(wanted, &format!("arg{index}"));
        parameters.push(Parameter { name, rust_type, offset, size });
        end = argument.end();
    }
    Ok(parameters)
}

fn number(name: &str) -> Option<(&'static str, usize)> {
    let found = NUMBERS.iter().find(|(rust, _, others)| *rust == name || others.contains(&name));
    found.map(|&(rust, size, _)| (rust, size))
}

/// The type and its alignment.
fn rust_type(argument: &Argument) -> Option<(String, usize)> {
    let &Argument { offset, size, .. } = argument;
    let type_name = argument.type_name.as_deref().unwrap_or_default();
    match argument.kind {
        Kind::Buffer if size == POINTER_SIZE && offset.is_multiple_of(size) => {
            let is_constant = argument.access == Some(Access::ReadOnly)
                || argument.address_space == Some(AddressSpace::Constant);
            let element = type_name.strip_suffix('*').and_then(number).map_or("u8", |(it, _)| it);
            Some((format!("*{} {element}", if is_constant { "const" } else { "mut" }), size))
        }
        Kind::Value => {
            // The largest power of two that divides all of these.
            let align = 1 << (size | argument.align | MAX_ALIGN).trailing_zeros();
            let rust_type = match number(type_name) {
                Some((name, bytes)) if bytes == size && align == size => name.to_owned(),
                _ if align == size => format!("u{}", 8 * size),
                _ => format!("[u{}; {}]", 8 * align, size / align),
            };
            Some((rust_type, align))
        }
        _ => None,
    }
}
