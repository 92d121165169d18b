//! The kernarg bytes as a strip, folded into rows, with registers and loads beneath.

pub mod svg;
pub mod terminal;

use crate::input::label;
use crate::output::width;
use kernarg_binary::code::Load;
use kernarg_binary::{Kernel, Kind};
use std::borrow::Cow;
use std::ops::Range;
use unicode_width::UnicodeWidthChar;

pub const ROW_BYTES: usize = 32;
/// Bytes past this are not drawn: a file can claim any size.
const MAX_BYTES: usize = 4096;

/// What a stretch of bytes is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Pointer,
    Value,
    Hidden,
    Padding,
    Preload,
    Fallback,
    Load,
}

impl Role {
    /// The title of its lane. The bytes themselves have their offset in that place.
    pub fn lane(self) -> Option<&'static str> {
        match self {
            Self::Pointer | Self::Value | Self::Hidden | Self::Padding => None,
            Self::Preload => Some("preload"),
            Self::Fallback => Some("fallback"),
            Self::Load => Some("load"),
        }
    }
}

pub struct Span<'a> {
    pub role: Role,
    pub bytes: Range<usize>,
    pub label: Cow<'a, str>,
}

/// The part of a span that lies in one row.
pub struct Piece<'a> {
    pub span: &'a Span<'a>,
    /// Counted from the row's start.
    pub bytes: Range<usize>,
    /// The span starts in this row.
    pub opens: bool,
    /// The span ends in this row.
    pub closes: bool,
}

/// Pieces that do not overlap, from left to right.
pub struct Lane<'a> {
    pub title: Option<&'static str>,
    pub pieces: Vec<Piece<'a>>,
}

pub struct Row<'a> {
    pub offset: usize,
    pub lanes: Vec<Lane<'a>>,
    /// The rows after it are left out, as nothing starts or ends in them.
    pub then_skips: bool,
}

pub struct Picture<'a> {
    /// The bytes, the preload, the fallback loads and the loads, each by offset.
    spans: Vec<Span<'a>>,
}

impl<'a> Picture<'a> {
    pub fn new(kernel: &'a Kernel, loads: &[Load]) -> Self {
        let mut spans = byte_spans(kernel);
        if let Some(preload) = kernel.preload {
            spans.extend((0..preload.size / 4).map(|dword| Span {
                role: Role::Preload,
                bytes: preload.offset + 4 * dword..preload.offset + 4 * (dword + 1),
                label: format!("s{}", preload.register + dword).into(),
            }));
        }
        let mut loads = loads.to_vec();
        loads.sort_by_key(|load| (!load.fallback, load.offset));
        spans.extend(loads.iter().map(|load| Span {
            role: if load.fallback { Role::Fallback } else { Role::Load },
            bytes: load.offset..load.offset + load.size,
            label: load.registers().to_string().into(),
        }));
        spans.retain(|span| !span.bytes.is_empty() && span.bytes.start < MAX_BYTES);
        Self { spans }
    }

    pub fn rows(&self) -> Vec<Row<'_>> {
        let rows_of = |span: &Span| {
            span.bytes.start / ROW_BYTES..=(span.bytes.end.min(MAX_BYTES) - 1) / ROW_BYTES
        };
        // One more than can be drawn, for the row after the last.
        let mut drawn = [false; MAX_BYTES / ROW_BYTES + 1];
        for (first, last) in self.spans.iter().map(|span| rows_of(span).into_inner()) {
            (drawn[first], drawn[last]) = (true, true);
        }
        let indices = (0..drawn.len()).filter(|&index| drawn[index]);
        let row = |index| Row { offset: index * ROW_BYTES, lanes: Vec::new(), then_skips: false };
        let mut rows: Vec<_> = indices.map(row).collect();
        for span in &self.spans {
            let first = rows.partition_point(|row| row.offset + ROW_BYTES <= span.bytes.start);
            for row in rows[first..].iter_mut().take_while(|row| row.offset < span.bytes.end) {
                let next = row.offset + ROW_BYTES;
                row.then_skips |= span.bytes.end > next && !drawn[next / ROW_BYTES];
                row.add(span);
            }
        }
        rows
    }
}

impl<'a> Row<'a> {
    /// Puts the span's piece in the first lane of its kind that has room.
    fn add(&mut self, span: &'a Span<'a>) {
        let (Range { start, end }, next) = (span.bytes.clone(), self.offset + ROW_BYTES);
        let bytes = start.saturating_sub(self.offset)..end.min(next) - self.offset;
        let piece = Piece { span, bytes, opens: start >= self.offset, closes: end <= next };
        let title = span.role.lane();
        let has_room = |lane: &&mut Lane| {
            lane.title == title
                && lane.pieces.last().is_none_or(|it| it.bytes.end <= piece.bytes.start)
        };
        match self.lanes.iter_mut().find(has_room) {
            Some(lane) => lane.pieces.push(piece),
            None => self.lanes.push(Lane { title, pieces: vec![piece] }),
        }
    }
}

/// The arguments and the padding between them. Arguments in the same bytes share a span.
fn byte_spans(kernel: &Kernel) -> Vec<Span<'_>> {
    let padding = |bytes| Span { role: Role::Padding, bytes, label: "".into() };
    let (mut spans, mut end) = (Vec::<Span>::new(), 0);
    for (index, argument) in kernel.arguments.iter().enumerate().filter(|(_, it)| it.size > 0) {
        let (bytes, label) = (argument.offset..argument.end(), label(index, argument));
        if let Some(shared) = spans.last_mut().filter(|last| last.bytes == bytes) {
            // A launch value in parentheses says less than the parameter that has its bytes.
            match shared.label.starts_with('(') {
                true => shared.label = label,
                false => shared.label.to_mut().extend(["|", &label]),
            }
            continue;
        }
        if end < bytes.start {
            spans.push(padding(end..bytes.start));
        }
        end = end.max(bytes.end);
        let role = match argument.kind {
            Kind::Value => Role::Value,
            Kind::Hidden(_) => Role::Hidden,
            _ => Role::Pointer,
        };
        spans.push(Span { role, bytes, label });
    }
    spans.push(padding(end..kernel.kernarg_size));
    spans
}

/// `label` in at most `room` columns. The middle goes first, as names often differ at the end.
pub fn shorten(label: &str, room: usize) -> Cow<'_, str> {
    if width(label) <= room {
        return label.into();
    }
    if room < 2 {
        return "".into();
    }
    let fitting = |characters: &mut dyn Iterator<Item = char>, room: usize| -> usize {
        let mut used = 0;
        let fit = characters.take_while(|character| {
            used += character.width().unwrap_or(1);
            used <= room
        });
        fit.map(char::len_utf8).sum()
    };
    let tail_room = (room - 1) / 2;
    let head = fitting(&mut label.chars(), room - 1 - tail_room);
    let tail = fitting(&mut label.chars().rev(), tail_room);
    [&label[..head], "…", &label[label.len() - tail..]].concat().into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernarg_binary::Argument;

    #[test]
    fn bits_of_one_byte_share_a_span() {
        let flag = |name: &str, bit| Argument {
            name: Some(name.to_owned()),
            size: 1,
            bit: Some(bit),
            ..Argument::default()
        };
        let arguments = vec![flag("t.on[0]", 0), flag("causal", 1)].into();
        let kernel = Kernel { kernarg_size: 4, arguments, ..Kernel::default() };
        let spans = Picture::new(&kernel, &[]).spans;
        let spans: Vec<_> = spans.iter().map(|span| (&*span.label, span.bytes.clone())).collect();
        assert_eq!(spans, [("t.on[0]|causal", 0..1), ("", 1..4)]);
    }

    #[test]
    fn labels_are_shortened_by_columns() {
        assert_eq!(shorten("block_count_x", 6), "blo…_x");
        assert_eq!(shorten("行列の幅です", 6), "行…す");
    }
}
