//! A kernel's arguments, one to a line.

use crate::input::label;
use crate::output::{Palette, repeat, width};
use anstyle::Style;
use kernarg_binary::{Argument, Kernel, printable};
use std::borrow::Cow;

const TITLES: [&str; 8] = ["offset", "size", "align", "name", "type", "kind", "access", "space"];
/// The columns before this one hold numbers, and are aligned on the right.
const FIRST_TEXT: usize = 3;
/// A longer cell pushes the rest of its own line to the right, and leaves the others alone.
const MAX_WIDTH: usize = 40;

type Cells<'a> = [Cow<'a, str>; TITLES.len()];

fn cells((index, argument): (usize, &Argument)) -> Cells<'_> {
    let (offset, size) = match argument.bit {
        Some(bit) => (format!("{}.{bit}", argument.offset).into(), "1 bit".into()),
        None => (argument.offset.to_string().into(), argument.size.to_string().into()),
    };
    [
        offset,
        size,
        argument.align.to_string().into(),
        label(index, argument),
        printable(argument.type_name.as_deref().unwrap_or_default()),
        if argument.is_hidden() { "hidden" } else { argument.kind.name() }.into(),
        argument.access.map_or("", |access| access.name()).into(),
        argument.address_space.map_or("", |space| space.name()).into(),
    ]
}

pub fn write(kernel: &Kernel, palette: Palette, text: &mut String) {
    let rows: Vec<_> = kernel.arguments.iter().enumerate().map(cells).collect();
    // A column with nothing in it has no width, and is left out.
    let widths = std::array::from_fn(|column| {
        let widest = rows.iter().map(|row| width(&row[column])).max().unwrap_or(0);
        if widest == 0 { 0 } else { widest.clamp(TITLES[column].len(), MAX_WIDTH) }
    });
    let mut write_row = |cells: &Cells, style: Style| {
        palette.paint(style, text, |text| lay_out(cells, &widths, text));
        text.push('\n');
    };
    write_row(&TITLES.map(Cow::from), Style::new().bold());
    for (cells, argument) in rows.iter().zip(&*kernel.arguments) {
        write_row(cells, if argument.is_hidden() { Style::new().dimmed() } else { Style::new() });
    }
}

fn lay_out(cells: &Cells, widths: &[usize; TITLES.len()], line: &mut String) {
    // Spaces are written only once something follows them.
    let mut owed = 0;
    for (column, (cell, &room)) in cells.iter().zip(widths).enumerate() {
        let spare = room.saturating_sub(width(cell));
        let (before, after) = if column < FIRST_TEXT { (spare, 0) } else { (0, spare) };
        owed += if room > 0 { 2 + before } else { 0 };
        if room > 0 && !cell.is_empty() {
            repeat(line, ' ', std::mem::take(&mut owed));
            line.push_str(cell);
        }
        owed += after;
    }
}
