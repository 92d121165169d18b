//! `cargo kernarg inspect`.

mod report;
mod summary;
mod table;

use crate::input::{Failure, Selection, by_kernel};
use crate::output::{Output, Palette, write_json};
use crate::picture::{svg::Svg, terminal};
use report::Report;
use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::{fs, mem, thread};

/// Each thread holds a whole file in memory.
const MAX_THREADS: usize = 8;
/// How many kernels a thread may be ahead of the output.
const BACKLOG: usize = 64;

#[derive(clap::Args)]
pub struct Options {
    /// Programs, libraries, bundles, code objects or PTX. Without any, the current package is built
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Also show each kernel's entry code
    #[arg(long)]
    code: bool,
    /// Also draw the kernels' arguments in this SVG file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Options for `cargo build`, such as `--release` or `--example NAME`
    #[arg(last = true, conflicts_with = "files", value_name = "CARGO OPTIONS")]
    cargo: Vec<OsString>,
}

/// What a thread has made of a file.
enum Event {
    Kernel { text: Vec<u8>, svg: Option<Svg> },
    Finished(Result<(), Failure>),
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    options: &'a Options,
    json: bool,
    palette: Palette,
}

impl Reader<'_> {
    fn read_all<'a>(self, paths: impl Iterator<Item = &'a PathBuf>, events: &SyncSender<Event>) {
        let mut bytes = Vec::new();
        for path in paths {
            if events.send(Event::Finished(self.read(path, &mut bytes, events))).is_err() {
                return;
            }
        }
    }

    fn read(
        self,
        path: &Path,
        bytes: &mut Vec<u8>,
        events: &SyncSender<Event>,
    ) -> Result<(), Failure> {
        let (file, objects) = (path.to_string_lossy(), self.options.selection.read(path, bytes)?);
        for variants in by_kernel(&objects) {
            let first = variants[0];
            for (index, &variant) in variants.iter().enumerate() {
                let report = Report::new(&file, variant, self.options.code);
                let repeats = index > 0 && first.kernel.arguments == variant.kernel.arguments;
                let text = self.format(&report, repeats.then_some(&first.object.target))?;
                let svg = self.options.svg.is_some().then(|| report.svg());
                events.send(Event::Kernel { text, svg })?;
            }
        }
        Ok(())
    }

    fn format(self, report: &Report, same_as: Option<&str>) -> Result<Vec<u8>, Failure> {
        if self.json {
            let mut json = Vec::new();
            write_json(report, &mut json)?;
            return Ok(json);
        }
        let mut text = String::new();
        report.write(same_as, self.palette, &mut text)?;
        Ok(text.into_bytes())
    }
}

pub fn run(mut options: Options, out: &mut Output) -> io::Result<()> {
    if options.files.is_empty() {
        let built = crate::package::build(&options.cargo);
        options.files = built.map_err(|error| out.fail("this package", error)).unwrap_or_default();
    }
    let options = &options;
    let reader = Reader { options, json: out.json, palette: out.palette };
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    let threads = threads.min(MAX_THREADS).min(options.files.len());
    thread::scope(|scope| {
        // Threads take files in turn, so that reading their events in turn keeps the files' order.
        let start = |first| {
            let (sender, receiver) = mpsc::sync_channel(BACKLOG);
            let paths = options.files.iter().skip(first).step_by(threads);
            scope.spawn(move || reader.read_all(paths, &sender));
            receiver
        };
        print(options, &(0..threads).map(start).collect::<Vec<_>>(), out)
    })
}

fn print(options: &Options, threads: &[Receiver<Event>], out: &mut Output) -> io::Result<()> {
    let [opening, first, between] =
        if out.json { ["{\"kernels\":[", "\n", ",\n"] } else { ["", "", "\n"] };
    let (mut image, mut any) = (Svg::default(), false);
    write!(out, "{opening}")?;
    for (path, events) in options.files.iter().zip(threads.iter().cycle()) {
        let result = loop {
            match events.recv().map_err(io::Error::other)? {
                Event::Kernel { text, svg } => {
                    write!(out, "{}", if mem::replace(&mut any, true) { between } else { first })?;
                    out.write_all(&text)?;
                    svg.into_iter().for_each(|svg| image.append(svg));
                }
                Event::Finished(result) => break result,
            }
        };
        result.unwrap_or_else(|error| out.fail(path.display(), error));
    }
    if !any && out.failures.is_empty() {
        let files = match &options.files[..] {
            [file] => file.display().to_string(),
            files => format!("{} files", files.len()),
        };
        out.fail(files, options.selection.found_nothing());
    }
    if any && let Some(path) = &options.svg {
        write_svg(path, image).unwrap_or_else(|error| out.fail(path.display(), error));
    }
    if out.json {
        write!(out, "\n],\"errors\":")?;
        write_json(&mem::take(&mut out.failures), &mut *out)?;
        writeln!(out, "}}")?;
    } else if any {
        writeln!(out, "\n{}", terminal::legend(out.palette))?;
    }
    Ok(())
}

fn write_svg(path: &Path, image: Svg) -> io::Result<()> {
    // `--svg *.co` would otherwise replace the first code object.
    let is_svg = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"));
    if path.is_file() && !is_svg {
        return Err(io::Error::other("`--svg` replaces only a file whose name ends in .svg"));
    }
    fs::write(path, image.finish())
}
