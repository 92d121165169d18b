//! Programs and libraries for the host, which carry GPU code.

use crate::elf::Elf;
use crate::{Error, Object, bundle, offload};
use object::read::archive::ArchiveFile;

pub const ARCHIVE_MAGIC: &[u8] = &object::archive::MAGIC;

/// The code that hipcc and this project have put in an ELF file.
pub fn read_elf<'a>(elf: &Elf<'a>) -> Result<Vec<Object<'a>>, Error> {
    let mut objects = bundle::embedded(elf.bytes)?.objects()?;
    match elf.section(".hip_fatbin").map(|section| offload::read(section, elf.bytes.len())) {
        Some(Err(Error::NoGpuCode)) | None => {}
        Some(found) => objects.extend(found?),
    }
    some(objects)
}

/// This project's kernels in an rlib or a static library.
pub fn read_archive(file: &[u8]) -> Result<Vec<Object<'_>>, Error> {
    let damaged = |error| Error::Corrupt(format!("the archive is cut off or damaged: {error}"));
    for member in ArchiveFile::parse(file).map_err(damaged)?.members() {
        member.and_then(|member| member.data(file)).map_err(damaged)?;
    }
    some(bundle::embedded(file)?.objects()?)
}

fn some(objects: Vec<Object<'_>>) -> Result<Vec<Object<'_>>, Error> {
    if objects.is_empty() { Err(Error::NoGpuCode) } else { Ok(objects) }
}
