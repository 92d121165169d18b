//! The 64 bytes that tell an AMD GPU how to start a kernel.

use crate::Error;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol};

const KERNARG_SIZE: usize = 8;
const RSRC2: usize = 52;
const PRELOAD: usize = 56;
/// Bits 1 to 6 of `RSRC2`. Before gfx1250 the sixth is a flag that compilers leave clear.
const USER_SGPR_MASK: u32 = 0x3f << 1;

/// A kernel descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    bytes: [u8; 64],
    file_offset: usize,
}

impl Descriptor {
    /// Finds the descriptor of `kernel` in a linked code object.
    pub fn find(code_object: &[u8], kernel: &str) -> Result<Self, Error> {
        let file = ElfFile64::<LittleEndian>::parse(code_object)?;
        let name = format!("{kernel}.kd");
        let found = || {
            let symbol = file.dynamic_symbols().find(|symbol| symbol.name() == Ok(&name))?;
            let section = file.section_by_index(symbol.section_index()?).ok()?;
            let within = symbol.address().checked_sub(section.address())?;
            let file_offset = usize::try_from(section.file_range()?.0.checked_add(within)?).ok()?;
            Some(Self { bytes: *code_object.get(file_offset..)?.first_chunk()?, file_offset })
        };
        found().ok_or_else(|| Error::NoKernel(kernel.to_owned()))
    }

    fn word(&self, offset: usize) -> u32 {
        u32::from_le_bytes(self.bytes.as_chunks().0[offset / 4])
    }

    /// Bytes of workgroup memory.
    pub fn workgroup_memory(&self) -> usize {
        self.word(0) as usize
    }

    /// Bytes of scratch memory for each work-item.
    pub fn scratch(&self) -> usize {
        self.word(4) as usize
    }

    /// Bytes of arguments.
    pub fn kernarg_size(&self) -> usize {
        self.word(KERNARG_SIZE) as usize
    }

    /// The number of dwords that are preloaded.
    pub fn preloaded_dwords(&self) -> usize {
        (self.word(PRELOAD) >> 16 & 0x7f) as usize
    }

    /// Whether two user registers set up flat addressing of scratch memory.
    pub fn has_flat_scratch_init(&self) -> bool {
        self.word(PRELOAD) & 1 << 5 != 0
    }

    /// The number of user registers.
    pub fn user_sgprs(&self) -> usize {
        ((self.word(RSRC2) & USER_SGPR_MASK) >> 1) as usize
    }

    /// Changes the number of user registers in the code object where this was found.
    pub fn set_user_sgprs(&mut self, count: usize, code_object: &mut [u8]) {
        let word = self.word(RSRC2) & !USER_SGPR_MASK | (count as u32) << 1 & USER_SGPR_MASK;
        self.bytes.as_chunks_mut().0[RSRC2 / 4] = word.to_le_bytes();
        code_object[self.file_offset..][..self.bytes.len()].copy_from_slice(&self.bytes);
    }
}
