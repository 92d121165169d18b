//! Prints the lines of a kernel whose formats were compiled into another program.

use super::PrintFormat;
use crate::order::lock;
use crate::print::{Format, Received};
use std::collections::BTreeMap;
use std::fmt::{self, Formatter};
use std::sync::Mutex;

static LEARNT: Mutex<BTreeMap<u64, PrintFormat>> = Mutex::new(BTreeMap::new());

/// Adds this program's formats. Which kernel reaches which is not known, so they all go.
pub(super) fn add_formats(formats: &mut Vec<PrintFormat>) {
    formats.extend(inventory::iter::<Format>().map(|format| PrintFormat {
        number: format.number,
        text: format.text.into(),
        names: format.names.iter().map(|&name| name.into()).collect(),
    }));
    formats.sort_by_key(|format| format.number);
    formats.dedup();
}

pub(super) fn learn(formats: &[PrintFormat]) {
    lock(&LEARNT).extend(formats.iter().map(|format| (format.number, format.clone())));
}

/// The line that `format_args!` would make, if a bundle has brought its format.
pub(crate) fn line(number: u64, values: &[Received]) -> Option<String> {
    render(lock(&LEARNT).get(&number)?, values)
}

fn render(PrintFormat { text, names, .. }: &PrintFormat, values: &[Received]) -> Option<String> {
    let (mut line, mut rest, mut positions) = (String::new(), &text[..], 0..);
    while let Some(at) = rest.find(['{', '}']) {
        let (brace, after) = rest[at..].split_at(1);
        line += &rest[..at];
        if let Some(after) = after.strip_prefix(brace) {
            (line, rest) = (line + brace, after);
            continue;
        }
        let (name, after) = after.split_at(after.find([':', '}'])?);
        let (spec, after) = Spec::parse(after.strip_prefix(':').unwrap_or(after))?;
        let index = match name.trim() {
            "" => positions.next(),
            name => name.parse().ok().or_else(|| names.iter().position(|known| known == name)),
        };
        (line, rest) = (line + &spec.apply(values.get(index?)?)?, after);
    }
    Some(line + rest)
}

/// What follows the colon of a placeholder.
struct Spec<'a> {
    fill: char,
    align: Option<char>,
    plus: bool,
    alternate: bool,
    zeros: bool,
    width: u16,
    precision: Option<u16>,
    style: &'a str,
}

impl<'a> Spec<'a> {
    /// Also returns the text after the closing brace.
    fn parse(mut text: &'a str) -> Option<(Self, &'a str)> {
        let (mut fill, mut align) = (' ', None);
        let mut start = text.chars();
        match (start.next()?, start.next()) {
            (first, Some(second @ ('<' | '^' | '>'))) => {
                (fill, align, text) = (first, Some(second), start.as_str());
            }
            (first @ ('<' | '^' | '>'), _) => (align, text) = (Some(first), &text[1..]),
            _ => {}
        }
        let (mut spec, after) = text.split_once('}')?;
        let mut flag = |flag: char| spec.strip_prefix(flag).map(|rest| spec = rest).is_some();
        let [plus, _, alternate, zeros] = ['+', '-', '#', '0'].map(&mut flag);
        let style = spec.trim_start_matches(|it: char| it.is_ascii_digit() || it == '.');
        let numbers = &spec[..spec.len() - style.len()];
        let (width, precision) = numbers.split_once('.').unwrap_or((numbers, ""));
        let (width, precision) = (width.parse().unwrap_or(0), precision.parse().ok());
        Some((
            Self { fill, align, plus, alternate, zeros, width, precision, style: style.trim() },
            after,
        ))
    }

    fn apply(&self, value: &Received) -> Option<String> {
        let is_integer = format!("{value:x}") != "?";
        let style: fn(&Received, &mut Formatter<'_>) -> fmt::Result = match self.style {
            "" => fmt::Display::fmt,
            "x" | "x?" if is_integer => fmt::LowerHex::fmt,
            "X" | "X?" if is_integer => fmt::UpperHex::fmt,
            "?" | "x?" | "X?" => fmt::Debug::fmt,
            "o" => fmt::Octal::fmt,
            "b" => fmt::Binary::fmt,
            "e" => fmt::LowerExp::fmt,
            "E" => fmt::UpperExp::fmt,
            "p" => fmt::Pointer::fmt,
            _ => return None,
        };
        let styled = fmt::from_fn(|f| style(value, f));
        let (padded, bare) = (self.format(&styled, self.width), self.format(&styled, 0));
        let spare = padded.len() - bare.len();
        let before = match self.align.filter(|_| padded.trim() == bare.trim()) {
            None => return Some(padded),
            Some('<') => 0,
            Some('^') => spare / 2,
            Some(_) => spare,
        };
        let fill = |count| self.fill.to_string().repeat(count);
        Some(fill(before) + &bare + &fill(spare - before))
    }

    /// Stable Rust takes only a width and a precision at run time, so each set of flags has its
    /// own literal.
    fn format(&self, value: &impl fmt::Display, width: u16) -> String {
        let (width, flags) = (usize::from(width), [self.plus, self.alternate, self.zeros]);
        macro_rules! literals {
            ($($set:tt $flags:literal)*) => {
                match (flags.map(u8::from), self.precision.map(usize::from)) {
                    $(($set, None) => format!(concat!("{:", $flags, "1$}"), value, width),
                    ($set, Some(digits)) => format!(concat!("{:", $flags, "1$.2$}"), value, width, digits),)*
                }
            };
        }
        literals!([0, 0, 0] "" [0, 0, _] "0" [0, _, 0] "#" [0, _, _] "#0" [_, 0, 0] "+" [_, 0, _] "+0" [_, _, 0] "+#" [_, _, _] "+#0")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernarg_device::print::Printable;

    #[test]
    fn lines_are_as_rust_formats_them() {
        macro_rules! same {
            ($($text:literal, $($value:expr),*;)*) => {$(
                let names = ["", "", "name"].map(String::from).into();
                let format = PrintFormat { number: 1, text: $text.into(), names };
                let values = [$(Received($value.value())),*];
                assert_eq!(render(&format, &values).unwrap(), format!($text, $($value),*));
            )*};
        }
        same! {
            "{{{}}} {1} {0:?} {}", 1.0_f32, -2_i8;
            "[{0:8.2}] [{0:+08.1}] [{0:*^9e}] [{0:<7}] [{0:>07}] [{0:.0}]", -31.25_f64;
            "[{0:#010x}] [{0:X?}] [{0:#b}] [{0:}>6o}] [{0:é<+6}] [{0:0}] [{0:<<5}]", 42_u32;
            "[{0:6}] [{0:>6}] [{0:.2}] [{1:3}] [{1:-^5}] [{1:>5?}] [{1:x?}] [{2:>3}]", true, 'é', ' ';
            "[{0:p}] [{0:>8?}]", 0x1230 as *const u8;
        }
        let values = [1_u8, 2, 3].map(|value| Received(value.value()));
        let line = |text: &str| {
            let names = ["", "", "name"].map(String::from).into();
            render(&PrintFormat { number: 1, text: text.into(), names }, &values)
        };
        assert_eq!(line("{name:2} {}").as_deref(), Some(" 3 1"));
        assert!(["{", "}", "{9}", "{other}", "{:z}", "{:"].iter().all(|text| line(text).is_none()));
    }
}
