//! Standard output, error lines and the exit status.

use anstyle::Style;
use kernarg_binary::printable;
use serde::Serialize;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};
use std::{env, iter};
use unicode_width::UnicodeWidthStr;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Success,
    Changed,
    Failed,
}

#[derive(Serialize)]
pub struct Failure {
    file: String,
    error: String,
}

/// Decides whether styles are written.
#[derive(Clone, Copy)]
pub struct Palette {
    colour: bool,
}

impl Palette {
    /// `style`, or no style where colour is unwanted.
    pub fn style(self, style: Style) -> Style {
        if self.colour { style } else { Style::new() }
    }

    /// Adds what `write` adds to `text`, in `style`.
    pub fn paint(self, style: Style, text: &mut String, write: impl FnOnce(&mut String)) {
        if self.colour {
            *text += &style.render().to_string();
            write(text);
            *text += &style.render_reset().to_string();
        } else {
            write(text);
        }
    }
}

pub struct Output {
    stdout: BufWriter<StdoutLock<'static>>,
    pub palette: Palette,
    pub json: bool,
    pub outcome: Outcome,
    pub failures: Vec<Failure>,
}

impl Output {
    pub fn new(json: bool) -> Self {
        let stdout = io::stdout().lock();
        let colour = stdout.is_terminal()
            && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
            && env::var_os("TERM").is_none_or(|terminal| terminal != "dumb");
        let stdout = BufWriter::with_capacity(1 << 16, stdout);
        let palette = Palette { colour };
        Self { stdout, palette, json, outcome: Outcome::Success, failures: Vec::new() }
    }

    /// Says on one line what is wrong with a file, and makes the run fail.
    pub fn fail(&mut self, file: impl Display, error: impl Display) {
        let (file, error) = (file.to_string(), error.to_string());
        // Errors here have nowhere to go, and the exit status still tells.
        let _ = self.stdout.flush();
        let _ = writeln!(io::stderr(), "error: {}: {}", printable(&file), printable(&error));
        self.failures.push(Failure { file, error });
        self.outcome = Outcome::Failed;
    }

    /// Writes an object with the fields of `value` and the list of errors.
    pub fn finish_json(&mut self, value: impl Serialize) -> io::Result<()> {
        #[derive(Serialize)]
        struct Report<T> {
            #[serde(flatten)]
            value: T,
            errors: Vec<Failure>,
        }
        let errors = std::mem::take(&mut self.failures);
        write_json(&Report { value, errors }, &mut *self)?;
        writeln!(self)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stdout.write(bytes)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stdout.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush()
    }
}

/// Writes JSON in ASCII, so that names stay text on a terminal too.
pub fn write_json(value: &impl Serialize, to: impl Write) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(to, Ascii))?)
}

struct Ascii;

impl serde_json::ser::Formatter for Ascii {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        to: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if text.bytes().all(|byte| byte < 0x7f) {
            return to.write_all(text.as_bytes());
        }
        text.encode_utf16().try_for_each(|unit| match unit {
            ..0x7f => to.write_all(&[unit as u8]),
            _ => write!(to, "\\u{unit:04x}"),
        })
    }
}

/// The columns that printable text takes on a terminal.
pub fn width(text: &str) -> usize {
    if text.bytes().all(|byte| byte.is_ascii()) { text.len() } else { text.width() }
}

/// Adds `count` copies of a character.
pub fn repeat(line: &mut String, character: char, count: usize) {
    const SPACES: &str = "                                                                ";
    match SPACES.get(..count) {
        Some(spaces) if character == ' ' => line.push_str(spaces),
        _ => line.extend(iter::repeat_n(character, count)),
    }
}

/// Such as `1 load` or `3 loads`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
