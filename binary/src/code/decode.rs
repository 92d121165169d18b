//! Finds an instruction's size, and what it does to control flow and scalar registers.

use super::isa::Isa;
use super::{Operation, ScalarLoad};

/// Sources below this are scalar registers.
const SGPRS: u32 = 106;
/// The first of the sources that stand for 0 to 64.
const ZERO: u32 = 128;
const LITERAL: u32 = 255;
/// Only gfx1250 has these. Earlier chips of its generation leave the code unused.
const WIDE_LITERAL: u32 = 254;
/// Sources that stand for a further dword: lane selectors, and sub-dword selectors.
const DPP: [u32; 3] = [0xe9, 0xea, 0xfa];
const SDWA: u32 = 0xf9;

const ADD: u32 = 0;
const ADD_CARRY: u32 = 4;
const ADD_PAIR: u32 = 0x53;
/// On gfx950, this loads the scales of the product that follows, and the two are one instruction.
const SCALED_MATRIX_PRODUCT: u32 = 0x3ac;

/// The operation and the number of dwords.
type Decoded = (Operation, usize);

fn bits(word: u32, first: u32, count: u32) -> u32 {
    word >> first & ((1 << count) - 1)
}

fn writes(register: u32) -> Operation {
    Operation::Write { register: register as usize, count: 1 }
}

fn add(result: u32, left: u32, right: u32, literal: u32) -> Operation {
    let bytes = match right {
        ZERO..=192 => right - ZERO,
        LITERAL if literal.cast_signed() >= 0 => literal,
        _ => return writes(result),
    };
    if (result | left) % 2 == 1 || left >= SGPRS {
        return writes(result);
    }
    Operation::AddToPair { to: result as usize, from: left as usize, bytes }
}

impl Isa {
    /// Decodes the instruction that starts with these two dwords.
    #[inline(always)]
    pub fn decode(&self, first: u32, second: u32) -> Decoded {
        match first >> 26 {
            0..0b100000 => self.short_vector(first, second),
            0b100000..0b110000 => self.scalar(first, second),
            top if top == self.scalar_memory => (self.scalar_memory(first, second), 2),
            top if top == self.vop3 => self.long_vector(first, second),
            top => (Operation::Other, self.other_size(top, first, second)),
        }
    }

    /// The dwords that a source adds.
    fn literal(&self, source: u32) -> usize {
        match source {
            LITERAL => 1,
            WIDE_LITERAL if self.generation == 12 => 2,
            _ => 0,
        }
    }

    fn scalar(&self, word: u32, next: u32) -> Decoded {
        let (result, left, right) = (bits(word, 16, 7), bits(word, 0, 8), bits(word, 8, 8));
        let binary_size = 1 + self.literal(left).max(self.literal(right));
        match bits(word, 23, 7) {
            0x7f => (self.control(result, word as u16), 1),
            0x7e => (Operation::Other, binary_size),
            0x7d => {
                let operation = match right {
                    opcode if opcode == self.move_pair && left < SGPRS => {
                        Operation::CopyPair { to: result as usize, from: left as usize }
                    }
                    opcode if opcode == self.set_pc => Operation::Jump,
                    opcode if self.sop1_without_result.contains(&opcode) => Operation::Other,
                    _ => writes(result),
                };
                (operation, 1 + self.literal(left))
            }
            opcode @ 0x60.. => {
                let has_result = self.sopk_with_result.contains(opcode - 0x60);
                let size = 1 + usize::from(opcode - 0x60 == self.setreg_literal);
                (if has_result { writes(result) } else { Operation::Other }, size)
            }
            // Hand-written kernels clear the top of an address, which leaves it the same address.
            opcode
                if opcode == self.and
                    && result % 2 == 1
                    && (left, right, next) == (result, LITERAL, 0xffff) =>
            {
                (Operation::TrimAddress(result as usize), 2)
            }
            opcode if opcode == ADD || opcode == ADD_PAIR && self.generation == 12 => {
                (add(result, left, right, next), binary_size)
            }
            ADD_CARRY if result % 2 == 1 && left % 2 == 1 && left < SGPRS && right == ZERO => {
                (Operation::Other, 1)
            }
            0x45 | 0x46 if self.generation >= 11 => (writes(result), 2),
            _ => (writes(result), binary_size),
        }
    }

    fn control(&self, opcode: u32, immediate: u16) -> Operation {
        let dwords = immediate as i16;
        match opcode {
            0 => Operation::Nop(immediate),
            _ if opcode == self.end => Operation::End,
            _ if opcode == self.branch => Operation::Branch(dwords),
            _ if self.conditional_branches.contains(&opcode) => Operation::BranchIf {
                condition: (opcode - self.conditional_branches.start()) as usize,
                dwords,
            },
            _ if opcode == self.wait => Operation::Wait(immediate),
            _ => Operation::Other,
        }
    }

    fn scalar_memory(&self, first: u32, second: u32) -> Operation {
        let (register, base) = (bits(first, 6, 7) as usize, 2 * bits(first, 0, 6) as usize);
        let (opcode, offset_bits) =
            if self.generation == 12 { (bits(first, 13, 6), 24) } else { (bits(first, 18, 8), 21) };
        let size = match (self.generation, opcode) {
            (_, 0..=4) => 4 << opcode,
            (12, 5) => 12,
            (12, 8 | 9) => 1,
            (12, 10 | 11) => 2,
            // Loads through a buffer descriptor.
            (12, 16..=20) => return Operation::Write { register, count: 1 << (opcode - 16) },
            (12, 21) => return Operation::Write { register, count: 3 },
            (12, 24..=27) => return writes(register as u32),
            (..12, 8..=12) => return Operation::Write { register, count: 1 << (opcode - 8) },
            // Clocks.
            (9 | 10, 36 | 37) => return writes(register as u32),
            _ => return Operation::Other,
        };
        let is_constant = match self.generation {
            9 => bits(first, 17, 1) == 1 && bits(first, 14, 1) == 0,
            10 => second >> 25 == 125,
            _ => second >> 25 == 124,
        };
        let offset = bits(second, 0, offset_bits);
        if !is_constant || offset >> (offset_bits - 1) != 0 {
            return Operation::Write { register, count: usize::div_ceil(size, 4) };
        }
        let signed = size < 4 && opcode % 2 == 0;
        Operation::Load(ScalarLoad { register, base, offset: offset as usize, size, signed })
    }

    #[inline]
    fn short_vector(&self, word: u32, next: u32) -> Decoded {
        let (opcode, source) = (word >> 25, bits(word, 0, 9));
        let size = match opcode {
            35 | 36 if self.generation == 12 => 3,
            _ if source == SDWA || DPP.contains(&source) => 2,
            _ if self.vop2_with_literal.contains(opcode) => 2,
            _ => 1 + self.literal(source),
        };
        let operation = match opcode {
            // `v_readfirstlane_b32`, and a comparison of sub-dwords.
            0x3f if bits(word, 9, 8) == 2 => writes(bits(word, 17, 8)),
            0x3e if source == SDWA && bits(next, 15, 1) == 1 => writes(bits(next, 8, 7)),
            _ => Operation::Other,
        };
        (operation, size)
    }

    #[inline]
    fn long_vector(&self, first: u32, second: u32) -> Decoded {
        let opcode = bits(first, 16, 10);
        if self.generation == 9 && opcode == SCALED_MATRIX_PRODUCT {
            return (Operation::Other, 4);
        }
        let is_comparison = opcode < 0x100;
        let operation = if is_comparison || self.vop3_scalar_result.contains(opcode) {
            writes(bits(first, 0, 8))
        } else if self.vop3_with_carry.contains(opcode) {
            writes(bits(first, 8, 7))
        } else {
            Operation::Other
        };
        (operation, self.long_vector_size(second))
    }

    #[inline]
    fn long_vector_size(&self, second: u32) -> usize {
        let sources = || [0, 9, 18].map(|first| bits(second, first, 9));
        let extended = || sources().contains(&LITERAL) || DPP.contains(&sources()[0]);
        2 + usize::from(self.generation >= 10 && extended())
    }

    fn other_size(&self, top: u32, first: u32, second: u32) -> usize {
        match (self.generation, top) {
            // Interpolation.
            (9, 0b110101) | (10, 0b110010) => 1,
            (9, _) => 2,
            // A matrix product with the instruction that loads its scales.
            (12, _) if matches!(first >> 16, 0xcc35 | 0xcc3a) => 4,
            // Two operations in one.
            (_, 0b110010) => {
                let opcodes = [bits(first, 22, 4), bits(first, 17, 5)];
                let literal = [bits(first, 0, 9), bits(second, 0, 9)].contains(&LITERAL);
                2 + usize::from(literal || opcodes.iter().any(|opcode| matches!(opcode, 1 | 2)))
            }
            // Packed maths, interpolation, direct reads of workgroup memory, and wide pairs.
            (_, 0b110011) => [self.long_vector_size(second), 2, 1, 3][bits(first, 24, 2) as usize],
            // Images, with their lists of address registers.
            (10, 0b111100) => 2 + bits(first, 1, 2) as usize,
            (11, 0b111100) => 2 + bits(first, 0, 1) as usize,
            // Buffers, images, samples and flat memory.
            (12, 0b110001 | 0b110100 | 0b111001 | 0b111011) => 3,
            _ => 2,
        }
    }
}
