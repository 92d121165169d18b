//! Prints the lines of a kernel whose formats were compiled into another program.

use super::PrintFormat;
use crate::order::lock;
use crate::print::{Format, Received};
use std::collections::BTreeMap;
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
        Some((Self { fill, align, plus, alternate, zeros, width, precision, style: style.trim() }, after))
    }

    /// Stable Rust takes only a width and a precision at run time, so each set of flags has its
    /// own literal.
    fn apply(&self, value: &Received) -> Option<String> {
        let width = usize::from(self.width);
        macro_rules! flags {
            ($style:literal) => { flags!($style, (false, false) "", (true, false) "+", (false, true) "#", (true, true) "+#") };
            ($style:literal, $($set:pat_param $flags:literal),*) => {
                match ((self.plus, self.alternate), self.precision.map(usize::from)) {$(
                    ($set, None) => {
                        format!(concat!("{:", $flags, "01$", $style, "}"), value, width * usize::from(self.zeros))
                    }
                    ($set, Some(digits)) => {
                        format!(concat!("{:", $flags, "01$.2$", $style, "}"), value, width * usize::from(self.zeros), digits)
                    }
                )*}
            };
        }
        macro_rules! styles {
            ($($style:literal)*) => { match self.style { $($style => flags!($style),)* _ => return None } };
        }
        let text = styles!("" "?" "x" "X" "x?" "X?" "o" "b" "e" "E" "p");
        let spare = width.saturating_sub(text.chars().count());
        // A value aligns itself as its type does: text to the left, and numbers to the right.
        let is_text = !format!("{value:64?}").starts_with(' ') && value.is_text();
        let before = match self.align {
            Some('<') => 0,
            None if is_text => 0,
            Some('^') => spare / 2,
            _ => spare,
        };
        let fill = |count| self.fill.to_string().repeat(count);
        Some(fill(before) + &text + &fill(spare - before))
    }
}
