//! Follows the kernarg pointer through an AMD kernel's machine code, from gfx9 to gfx12.

mod decode;
mod isa;
mod print;

use crate::{Kernel, Object};
use isa::Isa;
use serde::Serialize;

/// Firmware that preloads skips this many bytes, which load the same registers.
const FALLBACK_HEADER: usize = 256;
/// How far into a kernel loads are looked for, in bytes.
pub const SEARCHED: usize = 64 << 10;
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

/// A scalar load from the kernarg segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Load {
    /// The first byte read.
    pub offset: usize,
    /// The number of bytes.
    pub size: usize,
    /// The first register written.
    pub register: usize,
    /// The instruction's distance from the kernel's start, in bytes.
    pub at: usize,
    /// It runs only on firmware that cannot preload.
    pub fallback: bool,
}

impl Load {
    /// The registers written.
    pub fn registers(&self) -> Sgprs {
        Sgprs { first: self.register, count: self.size.div_ceil(4) }
    }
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

/// The pairs of scalar registers that hold the kernarg pointer, a bit for each.
#[derive(Clone, Copy)]
struct Holders(u128);

impl Holders {
    fn of(register: usize) -> Self {
        Self(1 << (register / 2))
    }

    fn has(self, register: usize) -> bool {
        self.0 & Self::of(register).0 != 0
    }

    fn overwrite(&mut self, Sgprs { first, count }: Sgprs) {
        self.0 &= !(((1 << count.div_ceil(2)) - 1) << (first / 2));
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
    #[inline]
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

    /// The loads at a constant offset from the kernarg pointer or a copy of it, in the order of
    /// the code. Branches are followed through the first [`SEARCHED`] bytes.
    pub fn loads(self) -> Vec<Load> {
        let Some(pointer) = self.kernarg_pointer else { return Vec::new() };
        let mut seen = vec![false; self.words.len().min(SEARCHED / 4)];
        let mut paths: Vec<_> =
            self.entry_points().iter().map(|&start| (start, Holders::of(pointer))).collect();
        let mut loads = Vec::new();
        while let Some((mut at, mut holders)) = paths.pop() {
            while holders.0 != 0
                && let Some(seen @ false) = seen.get_mut(at / 4)
                && let Some(instruction) = self.instruction(at)
            {
                *seen = true;
                let target =
                    |dwords| instruction.end().wrapping_add_signed(4 * isize::from(dwords));
                match instruction.operation {
                    Operation::Load(load @ ScalarLoad { register, base, offset, size, .. }) => {
                        if holders.has(base) {
                            let fallback = self.has_header && at < FALLBACK_HEADER;
                            loads.push(Load { offset, size, register, at, fallback });
                        }
                        holders.overwrite(load.registers());
                    }
                    Operation::CopyPair { to, from } if holders.has(from) => {
                        holders.0 |= Holders::of(to).0;
                    }
                    Operation::CopyPair { to, .. } => {
                        holders.overwrite(Sgprs { first: to, count: 2 })
                    }
                    Operation::Write { register, count } => {
                        holders.overwrite(Sgprs { first: register, count });
                    }
                    Operation::BranchIf { dwords, .. } => paths.push((target(dwords), holders)),
                    Operation::Branch(dwords) => {
                        paths.push((target(dwords), holders));
                        break;
                    }
                    Operation::Jump | Operation::End => break,
                    _ => {}
                }
                at = instruction.end();
            }
        }
        loads.sort_unstable_by_key(|load| load.at);
        loads
    }
}
