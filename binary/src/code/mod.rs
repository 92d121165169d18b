//! Follows the kernarg pointer through an AMD kernel's machine code, from gfx9 to gfx12.

mod decode;
mod isa;
mod loads;
mod print;

use crate::{Kernel, Object};
use isa::Isa;
pub use loads::{Load, SEARCHED};

/// Firmware that preloads skips this many bytes, which load the same registers.
const FALLBACK_HEADER: usize = 256;
/// The most instructions that [`Code::entry`] gives from one entry point.
const LISTED: usize = 64;

/// A run of scalar registers, which displays as `s4` or `s[4:7]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sgprs {
    /// The lowest.
    pub first: usize,
    /// How many.
    pub count: usize,
}

#[derive(Clone, Copy, Debug)]
struct ScalarLoad {
    register: usize,
    base: usize,
    offset: usize,
    size: usize,
    signed: bool,
}

impl ScalarLoad {
    fn registers(&self) -> Sgprs {
        Sgprs { first: self.register, count: self.size.div_ceil(4) }
    }
}

#[derive(Clone, Copy, Debug)]
enum Operation {
    /// A scalar load at a constant offset.
    Load(ScalarLoad),
    CopyPair {
        to: usize,
        from: usize,
    },
    /// Adds a constant to an address, or to its low half with the carry to follow.
    AddToPair {
        to: usize,
        from: usize,
        bytes: u32,
    },
    /// Keeps the low 16 bits of the high half of an address.
    TrimAddress(usize),
    /// Any other change to scalar registers.
    Write {
        register: usize,
        count: usize,
    },
    Wait(u16),
    Nop(u16),
    Branch(i16),
    BranchIf {
        condition: usize,
        dwords: i16,
    },
    /// To an address in registers.
    Jump,
    End,
    Other,
}

/// One instruction, which displays as assembly.
#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    /// Its distance from the kernel's start, in bytes.
    pub at: usize,
    words: &'a [[u8; 4]],
    operation: Operation,
    generation: u32,
}

impl Instruction<'_> {
    fn end(&self) -> usize {
        self.at + 4 * self.words.len()
    }

    fn ends_block(&self) -> bool {
        use Operation::{Branch, BranchIf, End, Jump};
        matches!(self.operation, Branch(_) | BranchIf { .. } | Jump | End)
    }
}

/// A kernel's machine code.
#[derive(Clone, Copy, Debug)]
pub struct Code<'a> {
    words: &'a [[u8; 4]],
    isa: &'static Isa,
    kernarg_pointer: Option<usize>,
    has_header: bool,
}

impl Object<'_> {
    /// The machine code of one of its kernels, if that is of a generation that can be decoded.
    pub fn code(&self, kernel: &Kernel) -> Option<Code<'_>> {
        let isa = Isa::of(self.chip())?;
        Some(Code {
            words: self.bytes.get(kernel.code.clone())?.as_chunks().0,
            isa,
            kernarg_pointer: kernel.descriptor?.kernarg_pointer(),
            has_header: kernel.preload.is_some() && isa.generation == 9,
        })
    }
}

impl<'a> Code<'a> {
    #[inline(always)]
    fn instruction(&self, at: usize) -> Option<Instruction<'a>> {
        let rest = self.words.get(at / 4..)?;
        let word = |index| rest.get(index).copied().map(u32::from_le_bytes);
        let (operation, size) = self.isa.decode(word(0)?, word(1).unwrap_or(0));
        Some(Instruction {
            at,
            words: rest.get(..size)?,
            operation,
            generation: self.isa.generation,
        })
    }

    /// Every instruction from byte `start` on, in the order of the file.
    pub fn instructions(self, start: usize) -> impl Iterator<Item = Instruction<'a>> {
        std::iter::successors(self.instruction(start), move |last| self.instruction(last.end()))
    }

    /// Where firmware may enter: at the start, and past the fallback header if there is one.
    fn entry_points(&self) -> &'static [usize] {
        if self.has_header { &[0, FALLBACK_HEADER] } else { &[0] }
    }

    /// The instructions from each entry point to its first branch, or the first 64 of them.
    pub fn entry(self) -> Vec<Instruction<'a>> {
        let mut listed: Vec<Instruction> = Vec::new();
        for &start in self.entry_points() {
            let start = start.max(listed.last().map_or(0, Instruction::end));
            for instruction in self.instructions(start).take(LISTED) {
                listed.push(instruction);
                if instruction.ends_block() {
                    break;
                }
            }
        }
        listed
    }
}
