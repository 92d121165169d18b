//! The strip in text.

use super::{Picture, Piece, Role, shorten};
use crate::output::{Palette, repeat, width};
use anstyle::{AnsiColor, Style};
use std::fmt::{self, Write};

const COLUMNS_PER_BYTE: usize = 2;

pub fn write(picture: &Picture, palette: Palette, text: &mut String) -> fmt::Result {
    for row in picture.rows() {
        for lane in &row.lanes {
            match lane.title {
                None => write!(text, "  {:>8}  ", row.offset)?,
                Some(title) => write!(text, "  {title:>8}  ")?,
            }
            let mut end = 0;
            for piece in &lane.pieces {
                repeat(text, ' ', COLUMNS_PER_BYTE * (piece.bytes.start - end));
                palette.paint(style(piece.span.role), text, |text| draw(piece, text));
                end = piece.bytes.end;
            }
            text.truncate(text.trim_end().len());
            text.push('\n');
        }
        if row.then_skips {
            writeln!(text, "  {:>8}", "⋮")?;
        }
    }
    Ok(())
}

/// One line that explains the shapes.
pub fn legend(palette: Palette) -> String {
    let entries = [
        (Role::Value, "[argument]"),
        (Role::Hidden, "(hidden)"),
        (Role::Padding, "··padding··"),
        (Role::Preload, "╘preloaded╛"),
        (Role::Load, "└loaded┘"),
    ];
    let mut line = format!("  {:>8}", "key");
    for (role, entry) in entries {
        line.push_str("  ");
        palette.paint(style(role), &mut line, |line| line.push_str(entry));
    }
    line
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
fn draw(piece: &Piece, line: &mut String) {
    let [open, fill, close] = match piece.span.role {
        Role::Pointer | Role::Value => ['[', ' ', ']'],
        Role::Hidden => ['(', ' ', ')'],
        Role::Padding => ['·'; 3],
        Role::Preload => ['╘', '═', '╛'],
        Role::Fallback | Role::Load => ['└', '─', '┘'],
    };
    let room = COLUMNS_PER_BYTE * piece.bytes.len() - 2;
    let label = shorten(&piece.span.label, room);
    line.push(if piece.opens { open } else { fill });
    line.push_str(&label);
    repeat(line, fill, room.saturating_sub(width(&label)));
    line.push(if piece.closes { close } else { fill });
}
