//! Instructions as assembly.

use super::{Instruction, Operation, ScalarLoad, Sgprs};
use std::fmt::{self, Display, Formatter};

const CONDITIONS: [&str; 6] = ["scc0", "scc1", "vccz", "vccnz", "execz", "execnz"];
/// The registers past this one have names of their own.
const LAST_SGPR: usize = 101;

impl Display for Sgprs {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self { first, count: ..=1 } => write!(f, "s{first}"),
            Self { first, count } => write!(f, "s[{first}:{}]", first + count - 1),
        }
    }
}

/// Scalar loads, waits, branches and copies of addresses are spelled out. The rest is `.long`.
impl Display for Instruction<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let pair = |first| Sgprs { first, count: 2 };
        match self.operation {
            Operation::Load(load) if load.register.max(load.base) <= LAST_SGPR => {
                self.write_mnemonic(f, &load)?;
                write!(f, " {}, {}, {:#x}", load.registers(), pair(load.base), load.offset)
            }
            Operation::CopyPair { to, from } if to.max(from) <= LAST_SGPR => {
                write!(f, "s_mov_b64 {}, {}", pair(to), pair(from))
            }
            Operation::TrimAddress(high) if high <= LAST_SGPR => {
                write!(f, "s_and_b32 s{high}, s{high}, 0xffff")
            }
            Operation::Wait(counts) => match (self.generation, counts) {
                (12, _) => write!(f, "s_wait_kmcnt {counts:#x}"),
                (9 | 10, 0xc07f) | (11, 0xfc07) => f.write_str("s_waitcnt lgkmcnt(0)"),
                _ => write!(f, "s_waitcnt {counts:#x}"),
            },
            Operation::Nop(cycles) => write!(f, "s_nop {cycles}"),
            Operation::Branch(dwords) => write!(f, "s_branch {dwords}"),
            Operation::BranchIf { condition, dwords } => {
                write!(f, "s_cbranch_{} {dwords}", CONDITIONS[condition])
            }
            Operation::End => f.write_str("s_endpgm"),
            _ => self.words.iter().enumerate().try_for_each(|(index, &word)| {
                let before = if index == 0 { ".long" } else { "," };
                write!(f, "{before} {:#010x}", u32::from_le_bytes(word))
            }),
        }
    }
}

impl Instruction<'_> {
    fn write_mnemonic(&self, f: &mut Formatter<'_>, load: &ScalarLoad) -> fmt::Result {
        match (self.generation, load.size) {
            (..=10, 4) => f.write_str("s_load_dword"),
            (..=10, size) => write!(f, "s_load_dwordx{}", size / 4),
            (_, size @ ..4) => {
                write!(f, "s_load_{}{}", if load.signed { 'i' } else { 'u' }, 8 * size)
            }
            (_, size) => write!(f, "s_load_b{}", 8 * size),
        }
    }
}
