//! Register files, and ranges of them.

use crate::Target;
use core::fmt;

/// How a file's registers are spread over banks, and a bank's over bundles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Banking {
    /// How many consecutive registers lie in one of the two banks.
    pub run: usize,
    /// Bundles in each bank.
    pub bundles: usize,
}

impl Banking {
    /// The cost of reading two registers at once: 0 in different banks, 1 in one bank, and 2 in
    /// one bundle.
    pub const fn conflict(self, a: usize, b: usize) -> usize {
        let (a, b) = (a / self.run, b / self.run);
        (a % 2 == b % 2) as usize + (a % (2 * self.bundles) == b % (2 * self.bundles)) as usize
    }
}

/// A register file. It is given out in *pieces*, which on AMD are whole registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct File {
    /// The letter that starts its registers' names.
    pub prefix: char,
    /// How many registers it has.
    pub registers: usize,
    /// Pieces in a register.
    pub pieces: usize,
    /// Its banks, if reads can conflict.
    pub banking: Option<Banking>,
}

impl File {
    /// AMD's vector registers.
    pub const VECTOR: Self = Self::plain('v', 256, 1);
    /// AMD's accumulation registers, on chips with matrix cores.
    pub const ACCUMULATION: Self = Self::plain('a', 256, 1);
    /// Xe-LP's general registers: 32 bytes, in 2-byte pieces.
    pub const XE_LP: Self = Self::general(32, Banking { run: 1, bundles: 8 });
    /// Xe-HPG's general registers: 32 bytes, in 2-byte pieces.
    pub const XE_HPG: Self = Self::general(32, Banking { run: 2, bundles: 16 });
    /// Xe-HPC's general registers: 64 bytes, in 2-byte pieces.
    pub const XE_HPC: Self = Self::general(64, Banking { run: 1, bundles: 16 });
    /// Intel's address register, in 2-byte pieces.
    pub const XE_ADDRESS: Self = Self::plain('a', 1, 16);
    /// The flag registers of Xe-LP and Xe-HPG, in 16-bit pieces.
    pub const XE_FLAGS: Self = Self::plain('f', 2, 2);
    /// The flag registers of Xe-HPC, in 16-bit pieces.
    pub const XE_HPC_FLAGS: Self = Self::plain('f', 4, 2);

    /// The scalar registers that a kernel can name on an AMD chip.
    pub const fn scalar(target: Target) -> Self {
        Self::plain('s', if target.chip().wave_size == 64 { 102 } else { 106 }, 1)
    }

    const fn plain(prefix: char, registers: usize, pieces: usize) -> Self {
        Self { prefix, registers, pieces, banking: None }
    }

    const fn general(bytes: usize, banking: Banking) -> Self {
        Self { banking: Some(banking), ..Self::plain('r', 128, bytes / 2) }
    }

    /// Pieces in the whole file.
    pub const fn capacity(self) -> usize {
        self.registers * self.pieces
    }

    /// `len` pieces from piece `start`.
    pub const fn range(self, start: usize, len: usize) -> Range {
        Range { file: self, start, len }
    }
}

/// Consecutive pieces of a file. It displays as an operand: `s[4:7]`, or `r7.2` by 2-byte piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    /// The file.
    pub file: File,
    /// The first piece.
    pub start: usize,
    /// How many pieces.
    pub len: usize,
}

impl Range {
    /// The piece just past it.
    pub const fn end(&self) -> usize {
        self.start + self.len
    }

    /// The register in which it starts.
    pub const fn register(&self) -> usize {
        self.start / self.file.pieces
    }

    /// The piece of that register at which it starts.
    pub const fn sub_register(&self) -> usize {
        self.start % self.file.pieces
    }

    /// `len` of its pieces, after the first `skip`.
    ///
    /// # Panics
    ///
    /// If it has too few.
    pub const fn part(&self, skip: usize, len: usize) -> Self {
        assert!(skip + len <= self.len, "the part is outside the range");
        self.file.range(self.start + skip, len)
    }

    /// Whether the two have a piece in common.
    pub const fn overlaps(&self, other: &Self) -> bool {
        self.file.prefix == other.file.prefix
            && self.start < other.end()
            && other.start < self.end()
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (prefix, first) = (self.file.prefix, self.register());
        match (self.file.pieces, self.len) {
            (1, ..=1) => write!(f, "{prefix}{first}"),
            (1, _) => write!(f, "{prefix}[{first}:{}]", self.end() - 1),
            _ => write!(f, "{prefix}{first}.{}", self.sub_register()),
        }
    }
}
