//! The encodings that differ between generations of AMD GPUs.

use std::ops::RangeInclusive;

/// A set of 10-bit opcodes.
#[derive(Clone, Copy, Debug)]
pub struct Opcodes([u64; 16]);

impl Opcodes {
    const fn of(opcodes: &[u32]) -> Self {
        match opcodes {
            [] => Self([0; 16]),
            [first, rest @ ..] => Self::of(rest).and(*first..=*first),
        }
    }

    const fn and(mut self, range: RangeInclusive<u32>) -> Self {
        let mut opcode = *range.start();
        while opcode <= *range.end() {
            self.0[opcode as usize / 64] |= 1 << (opcode % 64);
            opcode += 1;
        }
        self
    }

    pub fn contains(&self, opcode: u32) -> bool {
        self.0[opcode as usize / 64] >> (opcode % 64) & 1 != 0
    }
}

/// The opcodes of one generation that matter to a kernel's entry.
#[derive(Debug)]
pub struct Isa {
    pub generation: u32,
    /// The top six bits of a scalar memory instruction.
    pub scalar_memory: u32,
    /// The top six bits of a three-operand vector instruction.
    pub vop3: u32,
    pub end: u32,
    pub branch: u32,
    pub conditional_branches: RangeInclusive<u32>,
    pub wait: u32,
    pub move_pair: u32,
    pub and: u32,
    pub set_pc: u32,
    /// One-operand scalar instructions that have no destination.
    pub sop1_without_result: RangeInclusive<u32>,
    /// Scalar instructions with an immediate that have one.
    pub sopk_with_result: Opcodes,
    pub setreg_literal: u32,
    /// Two-operand vector instructions that always carry a literal.
    pub vop2_with_literal: Opcodes,
    /// Three-operand vector instructions whose first destination is scalar.
    pub vop3_scalar_result: Opcodes,
    /// Those that have a second, scalar destination.
    pub vop3_with_carry: Opcodes,
}

const GFX9: Isa = Isa {
    generation: 9,
    scalar_memory: 0b110000,
    vop3: 0b110100,
    end: 1,
    branch: 2,
    conditional_branches: 4..=9,
    wait: 12,
    move_pair: 1,
    and: 12,
    set_pc: 29,
    sop1_without_result: 50..=50,
    sopk_with_result: Opcodes::of(&[0, 1, 14, 15, 17, 21]),
    setreg_literal: 20,
    vop2_with_literal: Opcodes::of(&[23, 24, 36, 37]),
    vop3_scalar_result: Opcodes::of(&[0x142, 0x289]),
    vop3_with_carry: Opcodes::of(&[]).and(0x119..=0x11e).and(0x1e0..=0x1e1).and(0x1e8..=0x1e9),
};

const GFX10: Isa = Isa {
    generation: 10,
    scalar_memory: 0b111101,
    vop3: 0b110101,
    move_pair: 4,
    and: 14,
    set_pc: 32,
    sop1_without_result: 34..=34,
    sopk_with_result: Opcodes::of(&[0, 2, 15, 16, 18, 22]),
    setreg_literal: 21,
    vop2_with_literal: Opcodes::of(&[32, 33, 44, 45, 55, 56]),
    vop3_scalar_result: Opcodes::of(&[0x182, 0x360]),
    vop3_with_carry: Opcodes::of(&[])
        .and(0x128..=0x12a)
        .and(0x16d..=0x16e)
        .and(0x176..=0x177)
        .and(0x30f..=0x310)
        .and(0x319..=0x319),
    ..GFX9
};

const GFX11: Isa = Isa {
    generation: 11,
    end: 48,
    branch: 32,
    conditional_branches: 33..=38,
    wait: 9,
    move_pair: 1,
    and: 22,
    set_pc: 72,
    sop1_without_result: 74..=74,
    sopk_with_result: Opcodes::of(&[0, 2, 15, 16, 17, 20]),
    setreg_literal: 19,
    vop2_with_literal: Opcodes::of(&[44, 45, 55, 56]),
    vop3_with_carry: Opcodes::of(&[]).and(0x120..=0x122).and(0x2fc..=0x302),
    ..GFX10
};

const GFX12: Isa = Isa {
    generation: 12,
    wait: 71,
    sop1_without_result: 78..=88,
    vop3_scalar_result: GFX10.vop3_scalar_result.and(0x280..=0x289),
    ..GFX11
};

impl Isa {
    pub fn of(chip: &str) -> Option<&'static Self> {
        let generations =
            [("gfx9", &GFX9), ("gfx10", &GFX10), ("gfx11", &GFX11), ("gfx12", &GFX12)];
        generations.into_iter().find(|(prefix, _)| chip.starts_with(prefix)).map(|(_, isa)| isa)
    }
}
