//! Runs Intel's compiler and assembler, and reads what they write.

use crate::run;
use crate::support::tool;
use kernarg::abi::intel::Xe;
use object::{Object, ObjectSection, ObjectSymbol};
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::process::Command;
use tempfile::TempDir;

/// One item of a list in `.ze_info`.
#[derive(Debug, Default)]
pub struct Record(HashMap<String, String>);

impl Record {
    pub fn text(&self, key: &str) -> &str {
        self.0.get(key).map_or("", String::as_str)
    }

    pub fn number(&self, key: &str) -> Option<usize> {
        self.text(key).parse().ok()
    }
}

/// What Intel's compiler made of a kernel.
#[derive(Debug, Default)]
pub struct Compiled {
    /// The records under each heading of its `.ze_info`.
    info: HashMap<String, Vec<Record>>,
    pub prologue: Vec<u8>,
    pub body: Vec<u8>,
}

impl Compiled {
    pub fn list(&self, heading: &str) -> &[Record] {
        self.info.get(heading).map_or(&[], Vec::as_slice)
    }

    pub fn setting(&self, key: &str) -> Option<usize> {
        self.list("execution_env")[0].number(key)
    }

    /// The size of its payload.
    pub fn size(&self) -> usize {
        let ends = self
            .list("payload_arguments")
            .iter()
            .map(|it| it.number("offset").unwrap() + it.number("size").unwrap());
        // The header is padded to this.
        ends.fold(32, usize::max)
    }
}

/// Intel's tools for one chip, and a folder for their files.
pub struct Tools {
    xe: &'static Xe,
    folder: TempDir,
}

impl Tools {
    /// If one is missing, the test is skipped and should return.
    pub fn are_installed() -> bool {
        ["ocloc", "iga64", "spirv-link", "spirv-val"].into_iter().all(|name| tool(name).is_some())
    }

    pub fn new(xe: &'static Xe) -> Self {
        Self { xe, folder: tempfile::tempdir().unwrap() }
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.current_dir(&self.folder);
        command
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.folder.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.folder.path().join(name)).unwrap()
    }

    /// Validates modules and compiles them in one run, which saves most of the time.
    pub fn compile_spirv(&self, modules: &[&[u8]]) -> BTreeMap<String, Compiled> {
        let names: Vec<_> = (0..modules.len()).map(|index| format!("{index}.spv")).collect();
        names.iter().zip(modules).for_each(|(name, module)| self.write(name, module));
        run(self
            .command("spirv-link")
            .args(["--allow-partial-linkage", "-o", "all.spv"])
            .args(names));
        run(self.command("spirv-val").arg("all.spv"));
        self.compile(&["-spirv_input", "-file", "all.spv"])
    }

    pub fn compile_c(&self, source: &str) -> BTreeMap<String, Compiled> {
        self.write("all.cl", source);
        self.compile(&["-file", "all.cl"])
    }

    fn compile(&self, input: &[&str]) -> BTreeMap<String, Compiled> {
        let options =
            ["-device", self.xe.device, "--format", "zebin", "-output", "out", "-output_no_suffix"];
        run(self.command("ocloc").arg("compile").args(input).args(options));
        let bytes = self.read("out");
        let file = object::File::parse(&*bytes).unwrap();
        let undefined: Vec<_> =
            file.symbols().filter(|it| it.is_undefined()).map(|it| it.name().unwrap()).collect();
        assert!(undefined.is_empty(), "{undefined:?} are undefined");
        let mut kernels = parse(
            str::from_utf8(file.section_by_name(".ze_info").unwrap().data().unwrap()).unwrap(),
        );
        let entries: HashMap<_, _> = file
            .symbols()
            .filter(|it| it.name() == Ok("_entry"))
            .map(|it| (it.section_index(), it.address()))
            .collect();
        for (name, kernel) in &mut kernels {
            let section = file.section_by_name(&format!(".text.{name}")).unwrap();
            let entry = entries.get(&Some(section.index())).map_or(0, |&entry| entry as usize);
            let end = file.symbol_by_name(name).unwrap().size() as usize;
            let (prologue, body) = section.data().unwrap()[..end].split_at(entry);
            (kernel.prologue, kernel.body) = (prologue.to_vec(), body.to_vec());
        }
        kernels
    }

    pub fn assemble(&self, source: &str) -> Vec<u8> {
        self.write("code.asm", source);
        run(self.command("iga64").args([
            "-a",
            "-p",
            self.xe.platform,
            "code.asm",
            "-o",
            "code.bin",
        ]));
        self.read("code.bin")
    }

    /// The instructions of each piece of code, with their offsets in it.
    pub fn disassemble(&self, pieces: &[&[u8]]) -> Vec<Vec<(usize, String)>> {
        self.write("code.bin", pieces.concat());
        let text = run(self.command("iga64").args([
            "-d",
            "-p",
            self.xe.platform,
            "-Xprint-pc",
            "code.bin",
        ]));
        let lines = text.lines().filter_map(|line| {
            let (offset, rest) = line.strip_prefix("/* [")?.split_once("]")?;
            let instruction = rest.split_once("*/")?.1.split("//").next()?.trim();
            Some((usize::from_str_radix(offset, 16).unwrap(), instruction.to_owned()))
        });
        let (mut lines, mut end) = (lines.peekable(), 0);
        let listing = |piece: &&[u8]| {
            let start = end;
            end += piece.len();
            let own = std::iter::from_fn(|| lines.next_if(|(offset, _)| *offset < end));
            own.map(|(offset, instruction)| (offset - start, instruction)).collect()
        };
        pieces.iter().map(listing).collect()
    }
}

/// Reads the YAML of `.ze_info`, by its indentation.
fn parse(text: &str) -> BTreeMap<String, Compiled> {
    let kernels = text.split_once("\nkernels:").unwrap().1.split("\nkernels_").next().unwrap();
    let kernel = |text: &str| {
        let (name, lines) = text.split_once('\n').unwrap();
        let (mut kernel, mut heading) = (Compiled::default(), "");
        for (key, value) in lines.lines().filter_map(|line| line.split_once(':')) {
            let Some(key) = key.strip_prefix("      ") else {
                heading = key.trim();
                continue;
            };
            let list = kernel.info.entry(heading.into()).or_default();
            if list.is_empty() || key.starts_with('-') {
                list.push(Record::default());
            }
            list.last_mut()
                .unwrap()
                .0
                .insert(key.trim_start_matches(['-', ' ']).into(), value.trim().into());
        }
        (name.trim().to_owned(), kernel)
    };
    kernels.split("\n  - name:").skip(1).map(kernel).collect()
}
