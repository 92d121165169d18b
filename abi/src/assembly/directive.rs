//! Placeholders, and the directives that are kernarg's and not the assembler's.

use super::path::number;
use super::scan::{self, Named};
use super::{Loading, Part, Path};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

/// What a placeholder shows of its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum View {
    Whole,
    /// Its registers `start..end`.
    Registers(usize, usize),
    /// The number of its first register.
    First,
    /// Its offset in the segment.
    Offset,
}

#[derive(Clone, Debug)]
pub(super) enum Piece {
    Text(String),
    Placeholder(Path, View),
}

/// Splits a line at its placeholders.
pub(super) fn pieces(mut rest: &str) -> Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    while let Some(at) = rest.find(['{', '}']) {
        let (brace, after) = rest[at..].split_at(1);
        if let Some(after) = after.strip_prefix(brace) {
            pieces.push(Piece::Text(rest[..=at].into()));
            rest = after;
            continue;
        }
        let inner = after.split_once('}').filter(|_| brace == "{");
        let (inner, after) = inner
            .ok_or_else(|| format!("unmatched `{brace}`: write `{brace}{brace}` for a brace"))?;
        let (path, modifier) = inner.split_once(':').unwrap_or((inner, ""));
        let view = view(modifier.trim()).ok_or_else(|| {
            format!(
                "in `{{{inner}}}`, the modifier is not `lo`, `hi`, `2`, `2..4`, `first` or `offset`"
            )
        })?;
        pieces.extend([Piece::Text(rest[..at].into()), Piece::Placeholder(path.parse()?, view)]);
        rest = after;
    }
    pieces.push(Piece::Text(rest.into()));
    Ok(pieces)
}

fn view(modifier: &str) -> Option<View> {
    Some(match (modifier.to_ascii_lowercase().as_str(), modifier.split_once("..")) {
        ("", _) => View::Whole,
        ("lo", _) => View::Registers(0, 1),
        ("hi", _) => View::Registers(1, 2),
        ("first", _) => View::First,
        ("offset", _) => View::Offset,
        (_, Some((start, end))) => {
            let (start, end) = (number(start)?, number(end)?);
            (start < end).then_some(View::Registers(start, end))?
        }
        _ => number(modifier).map(|only| View::Registers(only, only + 1))?,
    })
}

#[derive(Clone, Debug)]
pub(super) enum Directive {
    Loading(Loading),
    Load(Vec<Path>),
    Release(Vec<Path>),
    Reserve(Vec<Named>),
    /// Temporaries of the file with this prefix, each with its number of registers.
    Registers(char, Vec<(String, usize)>),
    /// Parts of workgroup memory, each with its size in bytes.
    Memory(Vec<(String, usize)>),
}

impl Directive {
    /// Reads a directive, given its name in lower case. `None` leaves it to the assembler.
    pub fn parse(name: &str, operands: &str) -> Result<Option<Self>, String> {
        let paths = || operands.split(',').map(|path| path.trim().trim_matches(['{', '}']).parse());
        let sized = || paths().map(|path| declaration(path?)).collect::<Result<_, String>>();
        Ok(Some(match name {
            ".loading" => match operands.to_ascii_lowercase().replace(['-', ' '], "_").as_str() {
                "eager" => Self::Loading(Loading::Eager),
                "on_demand" => Self::Loading(Loading::OnDemand),
                _ => return Err(format!("`{operands}` is not `eager` or `on_demand`")),
            },
            ".load" => Self::Load(paths().collect::<Result<_, _>>()?),
            ".release" => Self::Release(paths().collect::<Result<_, _>>()?),
            ".reserve" => {
                Self::Reserve(operands.split(',').map(reserved).collect::<Result<_, _>>()?)
            }
            ".sgpr" => Self::Registers('s', sized()?),
            ".vgpr" => Self::Registers('v', sized()?),
            ".agpr" => Self::Registers('a', sized()?),
            ".lds" => Self::Memory(sized()?),
            _ => return Ok(None),
        }))
    }
}

fn declaration(path: Path) -> Result<(String, usize), String> {
    match path.parts[..] {
        [] => Ok((path.root, 1)),
        [Part::Index(len @ 1..)] => Ok((path.root, len)),
        _ => Err(format!("`{path}` is not a declaration such as `sum` or `tile[4]`")),
    }
}

fn reserved(text: &str) -> Result<Named, String> {
    match scan::registers(&text.to_ascii_lowercase())[..] {
        [named @ Named { numbers: Some((first, last)), .. }] if first <= last => Ok(named),
        _ => Err(format!("`{}` is not a range of registers such as `v[8:15]`", text.trim())),
    }
}
