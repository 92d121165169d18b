//! Measures the machine code in one of AMD's code objects.
#![allow(dead_code, reason = "each program uses a part")]

use std::process::Command;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

pub const CLANG: &str = "clang-22";
pub const OBJDUMP: &str = "llvm-objdump-22";

pub struct MachineCode {
    pub vector_registers: u32,
    pub scratch_bytes: u32,
    pub listing: String,
}

struct Instruction<'a> {
    address: u64,
    text: &'a str,
}

pub fn output_of(command: &mut Command) -> Outcome<String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

impl MachineCode {
    pub fn read(object: &[u8]) -> Outcome<Self> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, object)?;
        let objects = kernarg_binary::read(object)?;
        let kernel = objects.first().and_then(|it| it.kernels.first()).ok_or("no kernel")?;
        let registers = kernel.registers.ok_or("no register counts")?;
        Ok(Self {
            vector_registers: registers.vector,
            scratch_bytes: kernel.scratch.ok_or("no scratch size")?,
            listing: output_of(Command::new(OBJDUMP).arg("-d").arg(file.path()))?,
        })
    }

    fn instructions(&self) -> Vec<Instruction<'_>> {
        let parse = |line| {
            let (text, comment) = str::split_once(line, "// ")?;
            let address = u64::from_str_radix(comment.split_once(':')?.0, 16).ok()?;
            Some(Instruction { address, text: text.trim() })
        };
        self.listing.lines().filter_map(parse).collect()
    }

    /// The length of the shortest loop around a `work` instruction, and how many of those it has.
    /// Their quotient does not depend on unrolling.
    pub fn inner_loop(&self, work: &str) -> Option<(usize, usize)> {
        let all = self.instructions();
        let loops = all.iter().enumerate().filter_map(|(last, branch)| {
            let (name, operand) = branch.text.split_once(' ')?;
            let words = operand.parse::<u16>().ok().filter(|_| name.contains("branch"))?;
            let target =
                (branch.address + 4).checked_add_signed(4 * i64::from(words.cast_signed()))?;
            let body = all.get(all.iter().position(|it| it.address == target)?..=last)?;
            let count = body.iter().filter(|it| it.text.starts_with(work)).count();
            (count > 0).then_some((body.len(), count))
        });
        loops.min()
    }
}
