//! All that is shown about one kernel on one target.

use super::{summary, table};
use crate::input::Variant;
use crate::output::Palette;
use crate::picture::{Picture, svg::Svg, terminal};
use anstyle::Style;
use kernarg_binary::code::{Code, Instruction, Load};
use kernarg_binary::{Kernel, printable};
use serde::Serialize;
use std::fmt::{self, Write};

#[derive(Serialize)]
pub struct Report<'a> {
    file: &'a str,
    target: &'a str,
    format: String,
    #[serde(flatten)]
    pub kernel: &'a Kernel,
    /// `None` where there is no machine code to decode.
    pub loads: Option<Vec<Load>>,
    /// `None` unless it was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    entry_code: Option<Vec<Line>>,
}

#[derive(Serialize)]
struct Line {
    at: usize,
    text: String,
}

impl<'a> Report<'a> {
    pub fn new(file: &'a str, Variant { object, kernel }: Variant<'a>, with_code: bool) -> Self {
        let code = object.code(kernel);
        let line = |it: Instruction| Line { at: it.at, text: it.to_string() };
        let entry_code =
            with_code.then(|| code.into_iter().flat_map(Code::entry).map(line).collect());
        let (format, loads) = (object.format.to_string(), code.map(Code::loads));
        Self { file, target: &object.target, format, kernel, loads, entry_code }
    }

    pub fn loads(&self) -> &[Load] {
        self.loads.as_deref().unwrap_or_default()
    }

    pub fn svg(&self) -> Svg {
        let subtitle = format!("{}: {}", self.target, summary::cost(self));
        Svg::new(&self.kernel.name, &subtitle, &Picture::new(self.kernel, self.loads()))
    }

    /// `same_as` is an earlier target whose table this one would repeat.
    pub fn write(&self, same_as: Option<&str>, palette: Palette, text: &mut String) -> fmt::Result {
        let bold = palette.style(Style::new().bold());
        let [name, target, file] = [&self.kernel.name, self.target, self.file].map(printable);
        writeln!(text, "{bold}{name}{bold:#} for {target} ({} in {file})", self.format)?;
        summary::write(self, text)?;
        if !self.kernel.arguments.is_empty() {
            writeln!(text)?;
            match same_as.map(printable) {
                Some(target) => writeln!(text, "  The arguments are the same as for {target}.")?,
                None => table::write(self.kernel, palette, text),
            }
            writeln!(text)?;
            terminal::write(&Picture::new(self.kernel, self.loads()), palette, text)?;
        }
        match self.entry_code.as_deref() {
            Some([]) => writeln!(text, "\n  It has no machine code that can be decoded."),
            Some(lines) => self.write_code(lines, palette, text),
            None => Ok(()),
        }
    }

    fn write_code(&self, lines: &[Line], palette: Palette, out: &mut String) -> fmt::Result {
        let (dim, loads) = (palette.style(Style::new().dimmed()), self.loads());
        writeln!(out, "\n  entry code")?;
        for Line { at, text } in lines {
            write!(out, "  {dim}{:>8}{dim:#}  ", format!("+{at}"))?;
            match loads.binary_search_by_key(at, |load| load.at).map(|index| loads[index]) {
                Ok(Load { offset, size, fallback, .. }) => {
                    let (bytes, when) =
                        (offset..offset + size, if fallback { ", fallback" } else { "" });
                    writeln!(out, "{text:<42} {dim}; bytes {bytes:?}{when}{dim:#}")?;
                }
                Err(_) => writeln!(out, "{text}")?,
            }
        }
        Ok(())
    }
}
