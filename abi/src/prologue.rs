//! Writes the assembly that fetches a kernel's arguments.

use crate::units::{align_up, min};
use crate::{Block, Dwords, Entry, Load, Offset, Sgpr, Text};

/// Every chip has at least this many scalar registers for a kernel's own use.
const SGPRS: usize = 96;
/// LLVM, which writes the header of a Rust kernel, uses no wider load in it.
const WIDEST_HEADER_LOAD: Dwords = Dwords(8);
/// No line is longer.
const LINE_BYTES: usize = 64;

/// How a block names its registers.
#[derive(Clone, Copy)]
enum Operands {
    /// As inline assembly does: `$0`, `$1`, … for the results, and then the segment's address.
    Numbered,
    /// By name, with results from this register on.
    From(Sgpr),
}

impl Entry {
    /// Enough bytes for [`Entry::write_prologue`].
    pub const fn prologue_capacity(&self) -> usize {
        LINE_BYTES * if self.reads_in_place() { 2 } else { 12 + 4 * self.load_count() }
    }

    /// Writes the whole prologue, ready to assemble: the fallback header, then each block.
    ///
    /// Blocks take the registers after those that the dispatcher fills, and start again there
    /// when they run out.
    pub const fn write_prologue(&self, out: &mut Text<'_>) {
        if self.reads_in_place() {
            out.push("// nothing is loaded: the body reads its ").decimal(self.frame.end.0);
            out.push(" bytes of parameters in place\n");
            return;
        }
        if self.has_header() {
            self.write_header(out);
        }
        let mut next = self.first_block();
        if next.is_none() {
            out.push("; nothing is left to load\n");
        }
        // After the workgroup ids there may be a scratch offset.
        let first_free = self.user_sgprs() + self.workgroup_ids_below(3) + 1;
        let mut free = Sgpr(first_free);
        while let Some(block) = next {
            if align_up(free.0, 4) + Block::MAX_DWORDS.0 > SGPRS {
                free = Sgpr(first_free);
            }
            out.push("; bytes ").decimal(block.start.0).push("..").decimal(block.end.0).push("\n");
            free = self.write_block(&block, Operands::From(free), out);
            next = self.next_block(&block);
        }
    }

    /// Writes one block as an inline-assembly template. Its operands are a result for each load,
    /// and then the segment's address.
    pub const fn write_template(&self, block: &Block, out: &mut Text<'_>) {
        self.write_block(block, Operands::Numbered, out);
    }

    const fn write_header(&self, out: &mut Text<'_>) {
        let syntax = self.target.chip().syntax;
        out.push("; firmware without preload enters here\n");
        let mut done = 0;
        while done < self.preloaded().0 {
            let register = self.first_preloaded().0 + done;
            let room = min(self.preloaded().0 - done, WIDEST_HEADER_LOAD.0);
            let mut choice = syntax.loads.len() - 1;
            while syntax.loads[choice].0.0 > room
                || !register.is_multiple_of(alignment(syntax.loads[choice].0))
            {
                choice -= 1;
            }
            let (width, mnemonic) = syntax.loads[choice];
            self.write_load(
                &Load { offset: Dwords(done).end(), width, mnemonic },
                Sgpr(register),
                out,
            );
            done += width.0;
        }
        out.push(syntax.wait)
            .push("\ns_branch 1f\n.p2align 8\n1: ; firmware with preload enters here\n");
    }

    /// Returns the first register left free.
    const fn write_block(&self, block: &Block, operands: Operands, out: &mut Text<'_>) -> Sgpr {
        let (chip, loads) = (self.target.chip(), block.loads());
        if chip.replays_clauses {
            // Ends any run of the compiler's loads, whose bases these may overwrite.
            out.push("s_nop 0\n");
        }
        let mut free = if let Operands::From(free) = operands { free.0 } else { 0 };
        each!(index in 0, loads.len() => {
            let load = &loads[index];
            if matches!(operands, Operands::Numbered) {
                out.push(load.mnemonic).push(" $").decimal(index).push(", $").decimal(loads.len());
                write_offset(load.offset, out);
            } else {
                free = align_up(free, alignment(load.width));
                self.write_load(load, Sgpr(free), out);
                free += load.width.0;
            }
        });
        out.push(chip.syntax.wait).push("\n");
        Sgpr(free)
    }

    const fn write_load(&self, load: &Load, first: Sgpr, out: &mut Text<'_>) {
        let base = self.kernarg_pointer().expect("a kernel with loads has a segment");
        write_registers(first, load.width, out.push(load.mnemonic).push(" "));
        write_registers(base, Dwords(2), out.push(", "));
        write_offset(load.offset, out);
    }
}

const fn alignment(width: Dwords) -> usize {
    if width.0 > 2 { 4 } else { width.0 }
}

const fn write_offset(offset: Offset, out: &mut Text<'_>) {
    out.push(", ").hex(offset.0).push("\n");
}

const fn write_registers(first: Sgpr, count: Dwords, out: &mut Text<'_>) {
    match count.0 {
        1 => out.push("s").decimal(first.0),
        _ => out.push("s[").decimal(first.0).push(":").decimal(first.0 + count.0 - 1).push("]"),
    };
}
