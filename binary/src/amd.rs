//! AMD code objects, versions 4 to 6.

use crate::elf::Elf;
use crate::error::ensure;
use crate::metadata::{KernelEntry, Metadata};
use crate::{Descriptor, Error, Format, Kernel, Object, Preload, chip};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};
use object::{LittleEndian as LE, elf};
use std::collections::HashMap;

const HSA_ABI: elf::OsAbi = elf::OsAbi(64);
const METADATA_NOTE: elf::NoteType = elf::NoteType(32);
const ENTRY_ALIGN: u64 = 256;
const MAX_USER_SGPRS: usize = 32;
/// Linkers write about ten. Each kernel's addresses are looked up among them.
const MAX_SEGMENTS: usize = 256;

pub fn read<'a>(elf: &Elf<'a>) -> Result<Object<'a>, Error> {
    let format = format(elf)?;
    check_loading(elf)?;
    let symbols = symbols(elf)?;
    let flags = elf.header.e_flags(LE).0;
    let mut target = chip::target(flags);
    let mut kernels = Vec::new();
    for metadata in notes(elf)? {
        target = target.or_else(|| Some(metadata.target?.split_once("--")?.1.to_owned()));
        for entry in metadata.kernels {
            kernels.push(kernel(elf, &symbols, entry)?);
        }
    }
    end_code_at_next_kernel(&mut kernels);
    let target = target.unwrap_or_else(|| format!("unknown-{:#x}", flags & 0xff));
    Ok(Object { format, target, kernels, bytes: elf.bytes.into() })
}

fn format(elf: &Elf) -> Result<Format, Error> {
    let ident = elf.header.e_ident();
    if ident.os_abi != HSA_ABI {
        return Err(Error::Unsupported("AMD GPU code, but not for the HSA runtime"));
    }
    let found = u32::from(ident.abi_version) + 2;
    if !(4..=6).contains(&found) {
        return Err(Error::Version { format: "code object", found, supported: "4 to 6" });
    }
    if elf.header.e_type(LE) != elf::ET_DYN {
        return Err(Error::Unsupported("the code object is not linked: use `ld.lld -shared`"));
    }
    Ok(Format::Amd(found))
}

/// Checks the sizes and indices that a loader follows without checking.
fn check_loading(elf: &Elf) -> Result<(), Error> {
    ensure!(elf.segments.len() <= MAX_SEGMENTS, "it has {} segments", elf.segments.len());
    let mut memory = Vec::new();
    for segment in elf.loaded() {
        let (start, size) = (segment.p_vaddr(LE), segment.p_memsz(LE));
        let fits = segment.p_filesz(LE) <= size && start.checked_add(size).is_some();
        ensure!(fits, "the segment at {start:#x} does not fit its memory");
        memory.push(start..start + size);
    }
    for section in elf.sections.iter() {
        let linked = section.sh_link(LE) as usize;
        ensure!(linked < elf.sections.len(), "a section links to the missing section {linked}");
        let Some((relocations, table)) = section.rela(LE, elf.bytes)? else { continue };
        if section.sh_flags(LE).0 & elf::SHF_ALLOC.0 == 0 {
            continue;
        }
        let symbols = elf.sections.section(table)?.sh_size(LE) / size_of::<elf::Sym64<LE>>() as u64;
        for relocation in relocations {
            let (address, symbol) = (relocation.r_offset.get(LE), relocation.r_sym(LE, false));
            ensure!(
                memory.iter().any(|range| range.contains(&address))
                    && (symbol == 0 || u64::from(symbol) < symbols),
                "the relocation at {address:#x} points outside the code object"
            );
        }
    }
    Ok(())
}

/// The address of each dynamic symbol.
fn symbols<'a>(elf: &Elf<'a>) -> Result<HashMap<&'a [u8], u64>, Error> {
    let table = elf.sections.symbols(LE, elf.bytes, elf::SHT_DYNSYM)?;
    let (mut addresses, mut total) = (HashMap::new(), 0);
    for (index, symbol) in table.enumerate() {
        let name = table.symbol_name(LE, symbol)?;
        total += name.len();
        ensure!(total <= 2 * elf.bytes.len(), "its symbols' names overlap");
        if let Some(section) = table.symbol_section(LE, symbol, index)? {
            elf.sections.section(section)?;
            addresses.insert(name, symbol.st_value(LE));
        }
    }
    Ok(addresses)
}

/// A code object that was linked from several files has a note for each.
fn notes(elf: &Elf) -> Result<Vec<Metadata>, Error> {
    let (mut found, mut total) = (Vec::new(), 0);
    for segment in elf.segments {
        let Some(mut notes) = segment.notes(LE, elf.bytes)? else { continue };
        total += segment.p_filesz(LE);
        ensure!(total <= elf.bytes.len() as u64, "its notes overlap");
        while let Some(note) = notes.next()? {
            if note.name() == b"AMDGPU" && note.n_type(LE) == METADATA_NOTE {
                found.push(Metadata::parse(note.desc())?);
            }
        }
    }
    ensure!(!found.is_empty(), "it has no metadata note");
    Ok(found)
}

fn kernel(elf: &Elf, symbols: &HashMap<&[u8], u64>, entry: KernelEntry) -> Result<Kernel, Error> {
    let address = symbols.get(entry.symbol.as_bytes());
    let mut kernel = entry.into_kernel()?;
    let name = &kernel.name;
    let outside = |part| Error::Corrupt(format!("the {part} of `{name}` is not in the file"));

    let address = *address.ok_or_else(|| outside("descriptor"))?;
    let descriptor = elf
        .locate(address, elf::PF_R)
        .and_then(|range| Descriptor::at(&elf.bytes[..range.end], range.start))
        .ok_or_else(|| outside("descriptor"))?;
    let start = address.wrapping_add_signed(descriptor.entry_distance());
    kernel.code = elf.locate(start, elf::PF_X).ok_or_else(|| outside("code"))?;
    ensure!(start.is_multiple_of(ENTRY_ALIGN), "the code of `{name}` is misaligned");

    let (dwords, register) = (descriptor.preloaded_dwords(), descriptor.first_preloaded_sgpr());
    ensure!(register + dwords <= MAX_USER_SGPRS, "`{name}` preloads {dwords} registers");
    let offset = 4 * descriptor.first_preloaded_dword();
    kernel.preload = (dwords > 0).then_some(Preload { offset, size: 4 * dwords, register });
    kernel.descriptor = Some(descriptor);
    Ok(kernel)
}

/// Symbols cannot give the end: hand-written kernels leave their size at zero.
fn end_code_at_next_kernel(kernels: &mut [Kernel]) {
    let mut starts: Vec<_> = kernels.iter().map(|kernel| kernel.code.start).collect();
    starts.sort_unstable();
    for Kernel { code, .. } in kernels {
        if let Some(&next) = starts.get(starts.partition_point(|&start| start <= code.start)) {
            code.end = code.end.min(next);
        }
    }
}
