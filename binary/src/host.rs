//! Programs and libraries for the host, in which this project and HIP keep GPU code.

use crate::elf::Elf;
use crate::{Error, Object, bundle, offload};
use object::read::archive::ArchiveFile;

pub const ARCHIVE_MAGIC: &[u8] = &object::archive::MAGIC;

fn offloaded<'a>(elf: &Elf<'a>) -> &'a [u8] {
    elf.section(".hip_fatbin").unwrap_or_default()
}

pub fn read_elf<'a>(elf: &Elf<'a>) -> Result<Vec<Object<'a>>, Error> {
    let mut objects = bundle::embedded(elf.bytes)?.objects()?;
    objects.extend(offload::read(offloaded(elf), elf.bytes.len(), &mut 0)?);
    Ok(objects)
}

/// Reads an rlib or a static library.
pub fn read_archive(file: &[u8]) -> Result<Vec<Object<'_>>, Error> {
    let damaged = |error| Error::Corrupt(format!("the archive is cut off or damaged: {error}"));
    let (mut objects, mut expanded) = (Vec::new(), 0);
    for member in ArchiveFile::parse(file).map_err(damaged)?.members() {
        let member = member.and_then(|member| member.data(file)).map_err(damaged)?;
        if member.starts_with(crate::elf::MAGIC) {
            objects.extend(offload::read(
                offloaded(&Elf::parse(member)?),
                file.len(),
                &mut expanded,
            )?);
        }
    }
    objects.extend(bundle::embedded(file)?.objects()?);
    Ok(objects)
}
