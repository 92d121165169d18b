//! The IR of what a kernel calls in other crates.
//!
//! A crate's own IR holds only the generic and inline functions of others. `core` ships the rest
//! as bitcode. A dependency is compiled once more, by what cargo recorded of it.

mod archive;
mod cargo;
mod rebuild;

use crate::invocation::Invocation;
use crate::toolchain::files_in;
use crate::{Doing, Result};
use cargo::{Records, Unit};
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

/// Where code for a kernel can come from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Library {
    Core,
    /// The `libm` crate with none of its code for particular hosts, the same in every profile.
    Maths,
    /// A dependency, as cargo built it.
    Dependency(Unit),
}

/// A file as it was when it was read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stamp(PathBuf, SystemTime);

impl Stamp {
    pub fn of(file: PathBuf) -> Result<Self> {
        let modified = fs::metadata(&file).and_then(|it| it.modified()).doing(file.display())?;
        Ok(Self(file, modified))
    }

    pub fn is_current(&self) -> bool {
        Self::of(self.0.clone()).as_ref() == Ok(self)
    }
}

/// Finds libraries for one kernel.
#[derive(Clone, Debug)]
pub(crate) struct Libraries {
    rustc: PathBuf,
    /// The folder of the standard library.
    standard: PathBuf,
    /// How the kernel's crate is being compiled.
    invocation: Invocation,
    /// The dependencies that gave code.
    pub used: Vec<Stamp>,
}

impl Libraries {
    pub fn new(rustc: PathBuf, standard: PathBuf, invocation: Invocation) -> Self {
        Self { rustc, standard, invocation, used: Vec::new() }
    }

    /// The library that defines `symbol`, if any does.
    pub fn defining(&self, symbol: &str) -> Result<Option<Library>> {
        if archive::defines(&self.core()?, symbol)? {
            return Ok(Some(Library::Core));
        }
        let unit =
            Records::of(&self.invocation).find(|unit| archive::defines(&unit.rlib(), symbol));
        Ok(unit?.map(Library::Dependency))
    }

    pub fn bitcode(&mut self, library: &Library) -> Result<Vec<u8>> {
        let records = Records::of(&self.invocation);
        let (unit, settings) = match library {
            Library::Core => return archive::bitcode(&self.core()?),
            Library::Maths => (records.maths()?, rebuild::plain()),
            Library::Dependency(unit) => {
                (unit.clone(), rebuild::as_built(unit, &records, &self.invocation)?)
            }
        };
        // rustc writes this file first, so it is new even while the rest is being built.
        let stamp = Stamp::of(unit.dep_info())?;
        let bitcode = rebuild::bitcode(&self.rustc, &unit, &stamp, settings, &self.invocation);
        self.used.push(stamp);
        bitcode.doing(format_args!("compiling `{}` for a GPU failed", unit.name))
    }

    fn core(&self) -> Result<PathBuf> {
        let is_core = |name: &str| name.starts_with("libcore-") && name.ends_with(".rlib");
        files_in(&self.standard)
            .find(|file| file.file_name().is_some_and(|name| is_core(&name.to_string_lossy())))
            .ok_or_else(|| format!("`core` is not in {}", self.standard.display()))
    }
}
