//! Finds the line of a template that an assembler's message is about.

use super::trial;
use kernarg_abi::assembly::{Error, Kernel};

/// The name that LLVM gives to what a macro or a `.rept` expands to.
const EXPANSION: &str = "<instantiation>";

/// `message` is about a file in which the kernel's code starts at `first_line`. LLVM writes
/// `FILE:LINE:COLUMN: REASON`, and under that the text at fault.
pub(super) fn blame(kernel: &Kernel, message: &str, first_line: usize) -> Error {
    let mut lines = message.lines();
    let (heading, quoted) =
        (lines.next().unwrap_or_default(), lines.next().unwrap_or_default().trim());
    let (index, message) = match heading.splitn(4, ':').collect::<Vec<_>>()[..] {
        [file, line, _, reason] if file.starts_with('<') => {
            let index = match file {
                EXPANSION => in_expansion(kernel, quoted),
                _ => line.parse::<usize>().ok().and_then(|line| line.checked_sub(first_line)),
            };
            let reason = reason.trim().trim_start_matches("error: ");
            (index, format!("{reason}, in `{quoted}`"))
        }
        _ => (undefined(kernel, heading), heading.to_owned()),
    };
    Error {
        line: index.and_then(|index| kernel.code.get(index)?.source),
        message: format!("{message}, for {}", kernel.entry.target),
    }
}

/// LLVM does not say where an expansion came from, but the shortest start of the code that fails
/// in one ends there. If the text at fault was copied from a line before, that line is better.
fn in_expansion(kernel: &Kernel, quoted: &str) -> Option<usize> {
    let indices: Vec<_> = (0..kernel.code.len()).collect();
    let last = indices.partition_point(|index| {
        !trial(kernel, index + 1).is_err_and(|message| message.contains(EXPANSION))
    });
    kernel.code.get(..=last)?.iter().rposition(|line| line.text == quoted).or(Some(last))
}

/// The first line that names the symbol which the linker, or the assembler at its end, misses.
fn undefined(kernel: &Kernel, heading: &str) -> Option<usize> {
    let symbol = heading.contains("symbol").then(|| heading.rsplit(' ').next())??;
    kernel.code.iter().position(|line| line.source.is_some() && line.text.contains(symbol))
}
