//! `cargo kernarg inspect`.

mod summary;
mod table;

use crate::input::{Selection, Variant, by_kernel};
use crate::output::Output;
use crate::picture::{Picture, svg::Svg, terminal};
use anstyle::Style;
use kernarg_binary::code::{Code, Instruction, Load};
use kernarg_binary::{Kernel, printable};
use serde::Serialize;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::{fs, thread};

#[derive(clap::Args)]
pub struct Options {
    /// Code objects, offload bundles, HIP programs or libraries, or PTX
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Also show each kernel's entry code
    #[arg(long)]
    code: bool,
    /// Also draw the kernels' arguments in this SVG file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

/// All that is shown about one kernel on one target.
#[derive(Serialize)]
struct Report<'a> {
    file: &'a str,
    target: &'a str,
    format: String,
    #[serde(flatten)]
    kernel: &'a Kernel,
    /// `None` where there is no machine code to decode.
    loads: Option<Vec<Load>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    entry_code: Option<Vec<Line>>,
}

#[derive(Serialize)]
struct Line {
    at: usize,
    text: String,
}

impl<'a> Report<'a> {
    fn new(file: &'a str, Variant { object, kernel }: Variant<'a>, with_code: bool) -> Self {
        let code = object.code(kernel);
        let line = |it: &Instruction| Line { at: it.at, text: it.to_string() };
        let lines = |code: Code| code.entry().iter().map(line).collect();
        let (loads, entry_code) = (code.map(Code::loads), code.filter(|_| with_code).map(lines));
        let format = object.format.to_string();
        Self { file, target: &object.target, format, kernel, loads, entry_code }
    }

    fn loads(&self) -> &[Load] {
        self.loads.as_deref().unwrap_or_default()
    }
}

pub fn run(options: &Options, out: &mut Output) -> io::Result<()> {
    let mut inspection = Inspection { options, out, svg: Svg::default(), shown: 0 };
    if inspection.out.json {
        write!(inspection.out, "{{\"kernels\":[")?;
    }
    thread::scope(|scope| {
        // Files are parsed while earlier ones are printed, and only a few are in memory at once.
        let (sender, receiver) = mpsc::sync_channel(8);
        let files = options.files.iter().map(|path| (path, options.selection.read(path)));
        scope.spawn(move || files.into_iter().try_for_each(|file| sender.send(file)).is_ok());
        receiver.into_iter().try_for_each(|(path, objects)| match objects {
            Ok(objects) => inspection.show_file(path, &by_kernel(&objects)),
            Err(error) => {
                inspection.out.fail(path.display(), error);
                Ok(())
            }
        })
    })?;
    inspection.finish()
}

struct Inspection<'a> {
    options: &'a Options,
    out: &'a mut Output,
    svg: Svg,
    shown: usize,
}

impl Inspection<'_> {
    fn show_file(&mut self, path: &Path, kernels: &[Vec<Variant>]) -> io::Result<()> {
        let file = path.to_string_lossy();
        for variants in kernels {
            for (index, &variant) in variants.iter().enumerate() {
                let report = Report::new(&file, variant, self.options.code);
                if self.out.json {
                    writeln!(self.out, "{}", if self.shown == 0 { "" } else { "," })?;
                    self.out.write_json(&report)?;
                } else {
                    let first = variants[0];
                    let repeats = index > 0 && first.kernel.arguments == variant.kernel.arguments;
                    self.show(&report, repeats.then_some(&first.object.target))?;
                }
                if self.options.svg.is_some() {
                    let picture = Picture::new(report.kernel, report.loads());
                    let subtitle = format!("{}: {}", report.target, summary::cost(&report));
                    self.svg.add(&report.kernel.name, &subtitle, &picture);
                }
                self.shown += 1;
            }
        }
        Ok(())
    }

    /// `same_as` is an earlier target whose table this one would repeat.
    fn show(&mut self, report: &Report, same_as: Option<&String>) -> io::Result<()> {
        let (out, kernel) = (&mut *self.out, report.kernel);
        if self.shown > 0 {
            writeln!(out)?;
        }
        let bold = out.style(Style::new().bold());
        let [name, target, file] = [&kernel.name, report.target, report.file].map(printable);
        writeln!(out, "{bold}{name}{bold:#} for {target} ({} in {file})", report.format)?;
        summary::write(report, out)?;
        if !kernel.arguments.is_empty() {
            writeln!(out)?;
            match same_as {
                Some(target) => {
                    writeln!(out, "  The arguments are those of {}.", printable(target))?
                }
                None => table::write(kernel, out)?,
            }
            writeln!(out)?;
            terminal::write(&Picture::new(kernel, report.loads()), out)?;
        }
        match &report.entry_code {
            Some(lines) => write_code(lines, report.loads(), out),
            None if self.options.code => writeln!(out, "\n  It has no code that can be decoded."),
            None => Ok(()),
        }
    }

    fn finish(self) -> io::Result<()> {
        let Self { options, out, svg, shown } = self;
        if shown == 0 && out.failures.is_empty() {
            let files = match &options.files[..] {
                [file] => file.display().to_string(),
                files => format!("{} files", files.len()),
            };
            out.fail(files, options.selection.found_nothing());
        }
        if let Some(path) = options.svg.as_ref().filter(|_| shown > 0)
            && let Err(error) = write_svg(path, &options.files, svg)
        {
            out.fail(path.display(), error);
        }
        if out.json {
            write!(out, "\n],\"errors\":")?;
            let failures = std::mem::take(&mut out.failures);
            out.write_json(&failures)?;
            writeln!(out, "}}")?;
        }
        Ok(())
    }
}

fn write_svg(path: &Path, inputs: &[PathBuf], svg: Svg) -> io::Result<()> {
    // `--svg *.co` would otherwise replace the first code object.
    let is_input = |input| fs::canonicalize(input).ok() == fs::canonicalize(path).ok();
    if path.is_file()
        && (inputs.iter().any(is_input) || kernarg_binary::read(&fs::read(path)?).is_ok())
    {
        return Err(io::Error::other("`--svg` would overwrite GPU code"));
    }
    fs::write(path, svg.finish())
}

fn write_code(lines: &[Line], loads: &[Load], out: &mut Output) -> io::Result<()> {
    let dim = out.style(Style::new().dimmed());
    writeln!(out, "\n  entry code")?;
    for Line { at, text } in lines {
        write!(out, "  {dim}{:>6}{dim:#}  ", format!("+{at}"))?;
        match loads.binary_search_by_key(at, |load| load.at).map(|index| loads[index]) {
            Ok(Load { offset, size, fallback, .. }) => {
                let when = if fallback { ", on firmware without preload" } else { "" };
                writeln!(out, "{text:<42} {dim}; bytes {offset}..{}{when}{dim:#}", offset + size)?;
            }
            Err(_) => writeln!(out, "{text}")?,
        }
    }
    Ok(())
}
