//! Reads code objects: the ELF file and its metadata here, the code through llvm-objdump.

use crate::Kernel;
use crate::chip::Chip;
use crate::descriptor::Descriptor;
use crate::instruction::Instruction;
use object::read::elf::{ElfFile64, SectionHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol};
use serde::Deserialize;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
type Elf<'a> = ElfFile64<'a, LittleEndian>;

const MACHINE_AMDGPU: [u8; 2] = [224, 0];
const MACHINE_AT: usize = 18;
const FLAGS_AT: usize = 48;

#[derive(Deserialize)]
struct Note {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Metadata>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Metadata {
    #[serde(rename = ".symbol")]
    pub symbol: String,
    #[serde(rename = ".kernarg_segment_size")]
    pub segment_size: u32,
    #[serde(rename = ".args", default)]
    pub arguments: Vec<Argument>,
    #[serde(rename = ".reqd_workgroup_size")]
    pub workgroup_size: Option<[u32; 3]>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Argument {
    #[serde(rename = ".offset")]
    pub offset: u32,
    #[serde(rename = ".size")]
    pub size: u32,
}

/// Reads each kernel of a linked code object. `objdump` is llvm-objdump, version 22 or later.
pub fn read(objdump: &Path, code_object: &[u8]) -> Result<Vec<Kernel>> {
    Ok(read_all(objdump, &[code_object])?.remove(0))
}

/// [`read`] for many code objects, with one run of the disassembler for each chip among them.
pub fn read_all(objdump: &Path, code_objects: &[impl AsRef<[u8]>]) -> Result<Vec<Vec<Kernel>>> {
    let folder = tempfile::tempdir()?;
    let mut by_chip = BTreeMap::<_, Vec<_>>::new();
    for (index, bytes) in code_objects.iter().enumerate() {
        by_chip.entry(chip_of(bytes.as_ref())?.name).or_default().push(index);
        std::fs::write(folder.path().join(index.to_string()), bytes)?;
    }
    let mut kernels: Vec<_> = code_objects.iter().map(|_| Vec::new()).collect();
    for (chip, indices) in by_chip {
        let output = Command::new(objdump)
            .args(["--disassemble", "--disassemble-zeroes", &format!("--mcpu={chip}")])
            .args(indices.iter().map(|index| folder.path().join(index.to_string())))
            .output()
            .map_err(|error| format!("running {}: {error}", objdump.display()))?;
        let text = String::from_utf8_lossy(&output.stdout);
        let listings: Vec<_> = text.split("\tfile format elf64-amdgpu\n").skip(1).collect();
        if !output.status.success() || listings.len() != indices.len() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(format!("disassembling for {chip} failed: {complaint}").into());
        }
        for (index, listing) in indices.into_iter().zip(listings) {
            kernels[index] = kernels_of(code_objects[index].as_ref(), listing)?;
        }
    }
    Ok(kernels)
}

fn chip_of(bytes: &[u8]) -> Result<Chip> {
    match bytes.get(..=FLAGS_AT) {
        Some(header)
            if header.starts_with(b"\x7fELF") && header[MACHINE_AT..][..2] == MACHINE_AMDGPU =>
        {
            let machine = header[FLAGS_AT];
            Ok(Chip::from_machine(machine).ok_or(format!("chip {machine:#x} is not known"))?)
        }
        _ => Err("this is not an AMDGPU code object".into()),
    }
}

fn kernels_of(bytes: &[u8], listing: &str) -> Result<Vec<Kernel>> {
    let (elf, chip) = (Elf::parse(bytes)?, chip_of(bytes)?);
    let code: Arc<[_]> = listing.lines().filter_map(Instruction::parse).collect();
    let symbols: HashMap<_, _> =
        elf.dynamic_symbols().filter_map(|symbol| Some((symbol.name().ok()?, symbol))).collect();
    let kernel = |metadata: Metadata| {
        let missing = || format!("the descriptor {:?} is missing", metadata.symbol);
        let symbol = symbols.get(&*metadata.symbol).ok_or_else(missing)?;
        let section = elf.section_by_index(symbol.section_index().ok_or_else(missing)?)?;
        let raw = section.data_range(symbol.address(), 64)?.ok_or_else(missing)?;
        let descriptor = Descriptor::parse(raw.try_into()?, symbol.address(), &chip);
        Ok(Kernel::new(chip, descriptor, metadata, code.clone()))
    };
    let described = metadata_of(&elf)?;
    if described.is_empty() {
        return Err("the metadata lists no kernel".into());
    }
    described.into_iter().map(kernel).collect()
}

fn metadata_of(elf: &Elf<'_>) -> Result<Vec<Metadata>> {
    let mut kernels = Vec::new();
    for section in elf.elf_section_table().iter() {
        let Some(mut notes) = section.notes(LittleEndian, elf.data())? else { continue };
        while let Some(note) = notes.next()? {
            if note.name() == b"AMDGPU" {
                kernels.extend(rmp_serde::from_slice::<Note>(note.desc())?.kernels);
            }
        }
    }
    Ok(kernels)
}
