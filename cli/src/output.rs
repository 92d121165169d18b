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

pub struct Output {
    stdout: BufWriter<StdoutLock<'static>>,
    colour: bool,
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
        Self { stdout, colour, json, outcome: Outcome::Success, failures: Vec::new() }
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

    /// `style`, or no style where colour is unwanted.
    pub fn style(&self, style: Style) -> Style {
        if self.colour { style } else { Style::new() }
    }

    /// Writes JSON in ASCII, so that names stay text on a terminal too.
    pub fn write_json(&mut self, value: &impl Serialize) -> io::Result<()> {
        Ok(value.serialize(&mut serde_json::Serializer::with_formatter(&mut self.stdout, Ascii))?)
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
        self.write_json(&Report { value, errors })?;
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
    if text.is_ascii() { text.len() } else { text.width() }
}

/// Adds `count` copies of a character.
pub fn repeat(line: &mut String, character: char, count: usize) {
    line.extend(iter::repeat_n(character, count));
}

/// Such as `1 load` or `3 loads`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
