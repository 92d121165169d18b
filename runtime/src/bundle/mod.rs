//! Saves a program's kernels to one file, for another program to launch.
//!
//! `docs/bundles.md` shows both sides, and describes the format.

mod import;
mod print;
mod value;

pub(crate) use import::import;
pub use kernarg_binary::bundle::{Code, Kernel, Patch, PrintFormat};
pub(crate) use print::line;
pub use value::{Loaded, Value};

use crate::code::Launch;
use crate::record::KernelRecord;
use crate::{Error, Plan, Result, Target};
use kernarg_abi::intel::Payload;
use kernarg_binary::bundle::Contents;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// Kernels with their GPU code, and all that is needed to launch them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bundle(Contents);

fn failed(doing: impl Display, cause: impl Display) -> Error {
    Error::File(format!("cannot {doing}: {cause}"))
}

impl Bundle {
    /// One with no kernels.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a kernel of this program, with its code for every target that was built.
    pub fn with<K: Launch>(mut self) -> Result<Self> {
        let record = KernelRecord::of::<K>();
        let refuse = |cause: &dyn Display| {
            failed(format_args!("bundle `{}`", record.layout.signature.name), cause)
        };
        if K::IS_FOREIGN {
            return Err(refuse(&"a foreign kernel's code is not in this program"));
        }
        let built = record.built().map_err(|error| match error {
            Error::Launch { cause, .. } => refuse(&cause),
            other => other,
        })?;
        let mut kernel =
            Contents::decode(built.bundle).map_err(|it| refuse(&it))?.kernels.remove(0);
        if self.kernels().iter().any(|other| other.path() == kernel.path()) {
            return Err(refuse(&format_args!("`{}` is in the bundle already", kernel.path())));
        }
        kernel.constants = K::constants()
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string()))
            .collect();
        for code in &mut kernel.code {
            let Some(target) = Target::from_name(&code.target) else { continue };
            code.plan = Plan::new(*record.layout, target).to_string();
            code.patches = Payload::new(*record.layout, target).map(patches).unwrap_or_default();
        }
        print::add_formats(&mut self.0.formats);
        self.0.kernels.push(kernel);
        Ok(self)
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.encode()
    }

    /// Writes its file. Whatever happens, the path has either its old contents or all of the new.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let write = || -> io::Result<()> {
            let folder = path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
            // `tempfile` would let only the owner read it.
            let mut file = tempfile::Builder::new().make_in(folder, |it| File::create_new(it))?;
            file.write_all(&self.to_bytes())?;
            file.as_file().sync_all()?;
            Ok(file.persist(path).map(drop)?)
        };
        write().map_err(|error| failed(format_args!("save {}", path.display()), error))
    }

    /// Reads a file's bytes, and checks their checksum and each kernel's code.
    pub fn from_bytes(file: &[u8]) -> Result<Self> {
        Self::read(file).map_err(|error| failed("read the bundle", error))
    }

    /// The same, from a path.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let doing = format!("open {}", path.display());
        let file = std::fs::read(path).map_err(|error| failed(&doing, error))?;
        Self::read(&file).map_err(|error| failed(&doing, error))
    }

    pub(crate) fn read(file: &[u8]) -> Result<Self, kernarg_binary::Error> {
        let contents = Contents::decode(file)?;
        contents.objects().map(|_| Self(contents))
    }

    /// Its kernels, in the order in which they were added.
    pub fn kernels(&self) -> &[Kernel] {
        &self.0.kernels
    }

    /// The formats of the lines that its kernels can print.
    pub fn formats(&self) -> &[PrintFormat] {
        &self.0.formats
    }

    /// The index of the kernel with this name, such as `map<f32, 4>`, or path, such as `ops::map<f32, 4>`.
    pub fn find(&self, name: &str) -> Result<usize> {
        self.position(name).map_err(|cause| crate::foreign::refusal(name, cause))
    }

    pub(crate) fn position(&self, name: &str) -> Result<usize, String> {
        let compact = |name: &str| name.split_whitespace().collect::<String>();
        let is_named = |kernel: &Kernel| {
            format!("::{}", compact(&kernel.path())).ends_with(&format!("::{}", compact(name)))
        };
        let kernels = self.kernels().iter().enumerate();
        match &kernels.filter(|(_, kernel)| is_named(kernel)).collect::<Vec<_>>()[..] {
            [] => Err(crate::foreign::missing(self.kernels().iter().map(|it| &*it.name).collect())),
            [(index, _)] => Ok(*index),
            [(_, one), (_, other), ..] => Err(format!(
                "it may be `{}` or `{}`: give its module too",
                one.path().escape_debug(),
                other.path().escape_debug()
            )),
        }
    }

    /// Readies the kernel with this name for launches with run-time values.
    pub fn load(&self, name: &str) -> Result<Loaded> {
        self.load_at(self.find(name)?)
    }

    /// The same, by its index.
    pub fn load_at(&self, index: usize) -> Result<Loaded> {
        let count = self.kernels().len();
        let kernel = self.kernels().get(index).ok_or_else(|| {
            failed(format_args!("load kernel {index}"), format_args!("the bundle has {count}"))
        })?;
        let record = import(self, kernel, None);
        record.map(Loaded).map_err(|error| crate::foreign::refusal(&kernel.name, error))
    }
}

fn patches(payload: Payload<'_>) -> Vec<Patch> {
    let patch = |&kernarg_abi::intel::Patch { kind, index, offset, source, binding, .. }| Patch {
        kind: format!("{kind:?}"),
        index,
        offset,
        source,
        binding,
    };
    payload.patches().as_slice().iter().map(patch).collect()
}
