//! Finds the loads from the kernarg segment.

use super::{Code, FALLBACK_HEADER, Operation, ScalarLoad, Sgprs};
use serde::Serialize;

/// How far into a kernel loads are looked for, in bytes.
pub const SEARCHED: usize = 64 << 10;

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

/// The pairs of scalar registers that point into the segment, and to which byte. Compilers keep
/// two or three at once, and any past the eighth are not followed.
#[derive(Clone, Copy, Default)]
struct Pointers([Option<(u8, u16)>; 8]);

impl Pointers {
    fn offset(&self, register: usize) -> Option<u16> {
        let found = self.0.iter().flatten().find(|(pair, _)| usize::from(*pair) == register / 2);
        found.map(|&(_, offset)| offset)
    }

    fn overwrite(&mut self, Sgprs { first, count }: Sgprs) {
        let pairs = first / 2..(first + count).div_ceil(2);
        for pointer in &mut self.0 {
            pointer.take_if(|(pair, _)| pairs.contains(&usize::from(*pair)));
        }
    }

    fn set(&mut self, register: usize, offset: Option<u16>) {
        self.overwrite(Sgprs { first: register, count: 1 });
        if let Some(free) = self.0.iter_mut().find(|pointer| pointer.is_none()) {
            *free = offset.map(|offset| ((register / 2) as u8, offset));
        }
    }

    fn add(&mut self, to: usize, from: usize, bytes: u32) {
        let sum = || self.offset(from)?.checked_add(bytes.try_into().ok()?);
        self.set(to, sum());
    }
}

impl Code<'_> {
    /// The loads at a constant offset from the kernarg pointer, in the order of the code.
    ///
    /// The pointer is followed through copies, additions of a constant and branches, in the first
    /// [`SEARCHED`] bytes. Vector loads, and loads in functions that the kernel calls, are not found.
    pub fn loads(self) -> Vec<Load> {
        let mut pointers = Pointers::default();
        let Some(register) = self.kernarg_pointer else { return Vec::new() };
        pointers.set(register, Some(0));
        let mut paths: Vec<_> = self.entry_points().iter().map(|&at| (at, pointers)).collect();
        let mut seen = vec![false; self.words.len().min(SEARCHED / 4)];
        // Most kernels load only near their start, and the rest need not be decoded.
        let mut unseen_loads = self.possible_loads(seen.len());
        let mut loads = Vec::new();
        while let Some((mut at, mut pointers)) = paths.pop() {
            while unseen_loads > 0
                && let Some(seen @ false) = seen.get_mut(at / 4)
                && let Some(instruction) = self.instruction(at)
            {
                *seen = true;
                let target =
                    |dwords| instruction.end().wrapping_add_signed(4 * isize::from(dwords));
                match instruction.operation {
                    Operation::Load(load @ ScalarLoad { register, base, size, .. }) => {
                        if let Some(start) = pointers.offset(base) {
                            let offset = usize::from(start) + load.offset;
                            let fallback = self.has_header && at < FALLBACK_HEADER;
                            loads.push(Load { offset, size, register, at, fallback });
                        }
                        pointers.overwrite(load.registers());
                        unseen_loads -= 1;
                    }
                    Operation::CopyPair { to, from } => pointers.add(to, from, 0),
                    Operation::AddToPair { to, from, bytes } => pointers.add(to, from, bytes),
                    Operation::Write { register, count } => {
                        pointers.overwrite(Sgprs { first: register, count });
                    }
                    Operation::BranchIf { dwords, .. } => paths.push((target(dwords), pointers)),
                    Operation::Branch(dwords) => {
                        paths.push((target(dwords), pointers));
                        break;
                    }
                    Operation::Jump | Operation::End => break,
                    _ => {}
                }
                // A path without a pointer ends, which leaves its code to one that has one.
                if !matches!(instruction.operation, Operation::Other) && pointers.0 == [None; 8] {
                    break;
                }
                at = instruction.end();
            }
        }
        loads.sort_unstable_by_key(|load| load.at);
        loads
    }

    /// How many of the first `dwords` would be a load, if an instruction started there.
    fn possible_loads(&self, dwords: usize) -> usize {
        let words = self.words[..dwords].iter().map(|&word| u32::from_le_bytes(word)).enumerate();
        let scalar_memory = words.filter(|(_, word)| word >> 26 == self.isa.scalar_memory);
        let instructions = scalar_memory.filter_map(|(index, _)| self.instruction(4 * index));
        instructions.filter(|it| matches!(it.operation, Operation::Load(_))).count()
    }
}
