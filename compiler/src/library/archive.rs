//! Reads Rust's static libraries.

use crate::{Doing, Result};
use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ReadCache};
use std::fs;
use std::path::Path;

pub(super) fn defines(rlib: &Path, symbol: &str) -> Result<bool> {
    let file = ReadCache::new(fs::File::open(rlib).doing(rlib.display())?);
    let symbols = ArchiveFile::parse(&file).and_then(|it| it.symbols()).doing(rlib.display())?;
    Ok(symbols.into_iter().flatten().flatten().any(|found| found.name() == symbol.as_bytes()))
}

/// The bitcode that a library of the toolchain embeds in its one object file.
pub(super) fn bitcode(rlib: &Path) -> Result<Vec<u8>> {
    let bytes = fs::read(rlib).doing(rlib.display())?;
    let members = ArchiveFile::parse(&*bytes).doing(rlib.display())?.members();
    let mut objects = members
        .filter_map(|member| ElfFile64::<Endianness>::parse(member.ok()?.data(&*bytes).ok()?).ok());
    let found = objects.find_map(|object| object.section_by_name(".llvmbc")?.data().ok());
    found.map(Vec::from).ok_or_else(|| format!("{} holds no bitcode", rlib.display()))
}
