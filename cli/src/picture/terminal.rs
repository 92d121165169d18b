//! The strip in text.

use super::{Picture, Piece, Role, shorten};
use crate::output::{Output, repeat, width};
use anstyle::{AnsiColor, Style};
use std::fmt::Write as _;
use std::io::{self, Write};

const COLUMNS_PER_BYTE: usize = 2;

pub fn write(picture: &Picture, out: &mut Output) -> io::Result<()> {
    let mut line = String::new();
    for row in picture.rows() {
        for lane in &row.lanes {
            line.clear();
            let mut end = 0;
            for piece in &lane.pieces {
                repeat(&mut line, ' ', COLUMNS_PER_BYTE * (piece.bytes.start - end));
                draw(piece, out.style(style(piece.span.role)), &mut line);
                end = piece.bytes.end;
            }
            match lane.title {
                "" => writeln!(out, "  {:>8}  {}", row.offset, line.trim_end())?,
                title => writeln!(out, "  {title:>8}  {}", line.trim_end())?,
            }
        }
        if row.then_skips {
            writeln!(out, "  {:>8}", "⋮")?;
        }
    }
    Ok(())
}

fn style(role: Role) -> Style {
    match role {
        Role::Pointer => AnsiColor::Blue.on_default().bold(),
        Role::Value => Style::new().bold(),
        Role::Hidden | Role::Fallback => Style::new().dimmed(),
        Role::Padding => AnsiColor::Red.on_default(),
        Role::Preload => AnsiColor::Green.on_default(),
        Role::Load => AnsiColor::Yellow.on_default(),
    }
}

/// Each role has its own shape, so that the strip reads without colour.
fn draw(piece: &Piece, style: Style, line: &mut String) {
    let [open, fill, close] = match piece.span.role {
        Role::Pointer | Role::Value => ['[', ' ', ']'],
        Role::Hidden => ['(', ' ', ')'],
        Role::Padding => ['·'; 3],
        Role::Preload => ['╘', '═', '╛'],
        Role::Fallback | Role::Load => ['└', '─', '┘'],
    };
    let room = COLUMNS_PER_BYTE * piece.bytes.len() - 2;
    let label = shorten(&piece.span.label, room);
    let _ = write!(line, "{style}");
    line.push(if piece.opens { open } else { fill });
    line.push_str(&label);
    repeat(line, fill, room.saturating_sub(width(&label)));
    line.push(if piece.closes { close } else { fill });
    let _ = write!(line, "{style:#}");
}
