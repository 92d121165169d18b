//! What the worker hands back, and the files in which it does so.

use crate::library::Stamp;
use crate::{Doing, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::Path;

/// One kernel of the crate.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuiltKernel {
    /// The macro's hash of the kernel's tokens.
    pub key: String,
    /// The module, line and column of its expansion.
    pub site: String,
    /// Its name, with any generic arguments.
    pub name: String,
    /// Its encoded signature.
    #[serde(with = "serde_bytes")]
    pub signature: Vec<u8>,
    /// The fingerprint of the layout that the child planned.
    pub fingerprint: u64,
    /// Its code, or why there is none.
    pub code: Result<Code>,
}

/// A kernel's GPU code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Code {
    /// The kernel's name in its code objects.
    pub symbol: String,
    /// One for each target.
    pub objects: Vec<Object>,
    /// Where it can panic. A fault record holds an index into these, plus one.
    pub faults: Vec<FaultSite>,
    /// The dependencies whose code it holds.
    pub(crate) used: Vec<Stamp>,
}

/// A code object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    /// The target's name.
    pub target: String,
    /// The file.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

/// A place where a kernel can panic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FaultSite {
    /// What goes wrong there.
    pub cause: String,
    /// The source file, or nothing if the panic does not carry one.
    pub file: String,
    /// The line in it.
    pub line: u32,
}

/// Writes a file that is either whole or absent, however the process ends.
pub(crate) fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    let partial = path.with_extension("partial");
    fs::write(&partial, rmp_serde::to_vec(value).doing("encoding")?).doing(partial.display())?;
    fs::rename(partial, path).doing(path.display())
}

pub(crate) fn load<T: DeserializeOwned>(path: &Path) -> Result<T> {
    rmp_serde::from_slice(&fs::read(path).doing(path.display())?).doing(path.display())
}
