//! Compares a declared signature with a kernel's own arguments.

use crate::{Argument, Error, Format, Kernel, Kind, Object, printable};
use std::fmt;

/// A parameter of a declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declared<'a> {
    /// Its name. One that starts with `_` may be padding, which covers no argument.
    pub name: &'a str,
    /// Its first byte.
    pub offset: usize,
    /// Its size in bytes.
    pub size: usize,
    /// It is the address of device memory.
    pub pointer: bool,
}

/// A declaration that is not the kernel's. It displays the two side by side.
#[derive(Debug, thiserror::Error)]
pub struct Mismatch {
    pub(crate) kernel: String,
    pub(crate) rows: Vec<Row>,
}

#[derive(Debug)]
pub(crate) struct Row {
    pub declared: String,
    pub found: String,
    pub agrees: bool,
}

type Pair<'a> = (Option<&'a Declared<'a>>, Option<&'a Argument>);

impl Object<'_> {
    /// Finds `kernel`, and checks that `declared` has its offsets, sizes and kinds, in order.
    ///
    /// Hidden arguments are the driver's to fill, so a parameter that covers one is a mismatch.
    pub fn check(&self, kernel: &str, declared: &[Declared]) -> Result<&Kernel, Error> {
        let kernel = self.kernel(kernel)?;
        let mut passed = declared.iter().filter(|parameter| !parameter.is_padding(kernel));
        let mut explicit = kernel.explicit_arguments();
        let pairs = std::iter::from_fn(|| match (passed.next(), explicit.next()) {
            (None, None) => None,
            pair => Some(pair),
        });
        let pairs: Vec<_> = pairs.collect();
        let agrees = |pair: &Pair| match *pair {
            (Some(parameter), Some(argument)) => Declared::fits(parameter, argument, self.format),
            _ => false,
        };
        if pairs.iter().all(agrees) {
            return Ok(kernel);
        }
        let row = |pair @ &(parameter, argument): &Pair| Row {
            declared: parameter.map_or("nothing".to_owned(), Declared::describe),
            found: argument.map_or("nothing".to_owned(), describe),
            agrees: agrees(pair),
        };
        let mut rows: Vec<_> = pairs.iter().map(row).collect();
        let covered = |argument: &&Argument| declared.iter().any(|it| it.overlaps(argument));
        for hidden in kernel.arguments.iter().filter(|it| it.is_hidden()).filter(covered) {
            rows.push(Row { declared: String::new(), found: describe(hidden), agrees: false });
        }
        Err(Mismatch { kernel: kernel.name.clone(), rows }.into())
    }
}

impl Declared<'_> {
    fn end(&self) -> usize {
        self.offset.saturating_add(self.size)
    }

    fn overlaps(&self, argument: &Argument) -> bool {
        self.offset < argument.end() && argument.offset < self.end()
    }

    fn is_padding(&self, kernel: &Kernel) -> bool {
        self.name.starts_with('_')
            && self.end() <= kernel.kernarg_size
            && !kernel.arguments.iter().any(|argument| self.overlaps(argument))
    }

    fn fits(&self, argument: &Argument, format: Format) -> bool {
        // PTX need not mark its pointers.
        let may_be_pointer = matches!(format, Format::Ptx(..))
            && matches!(argument.type_name.as_deref(), Some("u64" | "b64" | "b8[8]"));
        let same_kind = match argument.kind {
            Kind::Buffer => self.pointer,
            Kind::Value => !self.pointer || may_be_pointer,
            _ => false,
        };
        same_kind && (self.offset, self.size) == (argument.offset, argument.size)
    }

    fn describe(&self) -> String {
        let kind = if self.pointer { "pointer" } else { "value" };
        line(self.offset, self.end(), kind, self.name)
    }
}

fn describe(argument: &Argument) -> String {
    let kind = match &argument.kind {
        Kind::Buffer => "pointer",
        Kind::Value => "value",
        other => other.name(),
    };
    line(argument.offset, argument.end(), kind, argument.name.as_deref().unwrap_or_default())
}

fn line(start: usize, end: usize, kind: &str, name: &str) -> String {
    let bytes = format!("{start}..{end}");
    printable(format!("{bytes:<8} {kind} {name}").trim_end()).into_owned()
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths = self.rows.iter().map(|row| row.declared.chars().count());
        let width = widths.max().unwrap_or(0).clamp("declared".len(), 60);
        writeln!(f, "the declaration of `{}` does not match its code", printable(&self.kernel))?;
        write!(f, "    {:width$}   in the code", "declared")?;
        self.rows.iter().try_for_each(|Row { declared, found, agrees }| {
            write!(f, "\n  {} {declared:width$}   {found}", if *agrees { ' ' } else { '!' })
        })
    }
}
