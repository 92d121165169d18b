//! Kernels whose body is AMDGPU assembly.

mod blame;
mod bodies;

pub(crate) use bodies::Description;
pub use bodies::{Bodies, Body, selectors};

use crate::llvm::{Context, Machine};
use crate::{Result, Toolchain, assemble};
use kernarg_abi::Target;
use kernarg_abi::assembly::{Error, Kernel, RegisterCounts};

/// Only outside HSA does the assembler count accumulation registers too.
const COUNTING_TRIPLE: &str = "amdgcn-amd-mesa3d";
/// Precedes the counts in the object that is assembled to find them.
const MARK: &str = "kernarg register counts";

/// An assembled kernel.
#[derive(Clone, Debug)]
pub struct Assembled {
    /// The linked code object.
    pub code_object: Vec<u8>,
    /// The complete assembly that it was made from.
    pub source: String,
    /// The registers that its instructions use.
    pub registers: RegisterCounts,
}

/// Assembles and links a kernel. Its descriptor counts the registers that the assembler saw, after
/// macros and symbols, and an error carries the template's line.
pub fn build(toolchain: &Toolchain, kernel: &Kernel) -> std::result::Result<Assembled, Error> {
    let (target, lines) = (kernel.entry.target, kernel.code.len());
    let blame = |message: String, first_line| blame::blame(kernel, &message, first_line);
    let object =
        trial(kernel, lines).map_err(|message| blame(message, preamble(target).len() + 1))?;
    let [scalar, vector, accumulation] = counts(&object).ok_or_else(|| Error {
        line: None,
        message: "the assembler stopped before the end of the kernel".into(),
    })?;
    let registers = kernel.measured(scalar, vector, accumulation);
    let source = kernel.assembly(registers);
    let code_object = assemble(toolchain, &source, target)
        .map_err(|message| blame(message, Kernel::FIRST_LINE))?;
    Ok(Assembled { code_object, source, registers })
}

/// Defines the symbols that the assembler has under HSA.
fn preamble(target: Target) -> [String; 3] {
    let digits = target.name().trim_start_matches("gfx");
    let (major, rest) = digits.split_at(digits.len() - 2);
    let (minor, stepping) = rest.split_at(1);
    [("number", "", major), ("minor", "0x", minor), ("stepping", "0x", stepping)]
        .map(|(name, base, value)| format!(".set .amdgcn.gfx_generation_{name}, {base}{value}"))
}

/// Assembles the first `lines` of the code, followed by the assembler's register counts.
fn trial(kernel: &Kernel, lines: usize) -> Result<Vec<u8>> {
    let (target, context) = (kernel.entry.target, Context::new());
    let mut source = preamble(target).to_vec();
    source.extend(kernel.code[..lines].iter().map(|line| line.text.clone()));
    source.push(format!(
        ".data\n.ascii \"{MARK}\"\n.long .kernel.sgpr_count, .kernel.vgpr_count\n\
         .ifdef .kernel.agpr_count\n.long .kernel.agpr_count\n.else\n.long 0\n.endif\n"
    ));
    let (module, machine) =
        (context.parse_text("")?, Machine::new(COUNTING_TRIPLE, target.name())?);
    machine.adopt(&module);
    module.set_assembly(&source.join("\n"));
    machine.emit_object(&module)
}

fn counts(object: &[u8]) -> Option<[usize; 3]> {
    let mark = object.windows(MARK.len()).rposition(|window| window == MARK.as_bytes())?;
    let words = object[mark + MARK.len()..].as_chunks().0.first_chunk()?;
    Some(words.map(|word| u32::from_le_bytes(word) as usize))
}
