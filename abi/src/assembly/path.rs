//! The names in placeholders and directives.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

/// A name and the way into it, such as `t.dims[2]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path {
    /// A parameter, a temporary, or `kernarg`.
    pub root: String,
    /// What follows it.
    pub parts: Vec<Part>,
}

/// One step of a [`Path`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// `.name`
    Field(String),
    /// `[3]`
    Index(usize),
}

impl FromStr for Path {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            let (root, mut rest) = word(text)?;
            let mut parts = Vec::new();
            while !rest.is_empty() {
                if let Some(field) = rest.strip_prefix('.') {
                    let (name, after) = word(field)?;
                    parts.push(Part::Field(name.into()));
                    rest = after;
                } else {
                    let (index, after) = rest.strip_prefix('[')?.split_once(']')?;
                    parts.push(Part::Index(number(index)?));
                    rest = after.trim_start();
                }
            }
            Some(Self { root: root.into(), parts })
        };
        read().ok_or_else(|| format!("`{}` is not a name such as `n` or `t.dims[2]`", text.trim()))
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.root)?;
        self.parts.iter().try_for_each(|part| match part {
            Part::Field(name) => write!(f, ".{name}"),
            Part::Index(index) => write!(f, "[{index}]"),
        })
    }
}

fn word(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start();
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    (end > 0).then(|| (&text[..end], text[end..].trim_start()))
}

/// A decimal or hexadecimal number of up to 32 bits.
pub(super) fn number(text: &str) -> Option<usize> {
    let text = text.trim();
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X"));
    let value = digits.map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16));
    value.ok().map(|value| value as usize)
}

/// Whether `name` is `whole` or a part of it.
pub(super) fn is_within(name: &str, whole: &str) -> bool {
    name.strip_prefix(whole).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}
