//! The parts of a Rust toolchain that make GPU code.

use crate::invocation::Invocation;
use crate::library::Libraries;
use crate::{Doing, Result, llvm};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};

/// A toolchain whose LLVM is loaded.
#[derive(Debug)]
pub struct Toolchain {
    linker: PathBuf,
    scratch: PathBuf,
    pub(crate) libraries: Libraries,
}

impl Toolchain {
    /// Loads the toolchain of `rustc`. Temporary files go in the folder `scratch`.
    pub fn load(rustc: &Path, scratch: &Path) -> Result<Self> {
        Self::for_crate(rustc, scratch, Invocation::default())
    }

    /// The same, with the libraries of the crate that `invocation` compiles.
    pub(crate) fn for_crate(rustc: &Path, scratch: &Path, invocation: Invocation) -> Result<Self> {
        let mut ask = Command::new(rustc);
        ask.args(["--print=sysroot", "--print=target-libdir"]).args(invocation.target_flags());
        let printed =
            String::from_utf8_lossy(&ask.output().doing("running rustc")?.stdout).into_owned();
        let mut folders = printed.lines().map(PathBuf::from);
        let (sysroot, standard) =
            folders.next().zip(folders.next()).ok_or("rustc did not print its folders")?;
        llvm::load(&sysroot)?;
        let bundled = files_in(&sysroot.join("lib/rustlib")).map(|host| host.join("bin/rust-lld"));
        let path = env::var_os("PATH").unwrap_or_default();
        let installed = env::split_paths(&path).map(|folder| folder.join("ld.lld"));
        let linker = bundled.chain(installed).find(|linker| linker.is_file());
        let linker = linker
            .ok_or("this Rust toolchain has no rust-lld: install lld, or Rust from rustup")?;
        let libraries = Libraries::new(rustc.to_owned(), standard, invocation);
        Ok(Self { linker, scratch: scratch.to_owned(), libraries })
    }

    /// Links an object file into a code object.
    pub(crate) fn link(&self, object: &[u8]) -> Result<Vec<u8>> {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("{}-{}.o", std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed));
        let input = self.scratch.join(name);
        fs::write(&input, object).doing(input.display())?;
        let linked = Command::new(&self.linker)
            .args(["-flavor", "gnu", "--shared", "--no-undefined", "--threads=1", "-o", "-"])
            .arg(&input)
            .output();
        fs::remove_file(&input).doing(input.display())?;
        match linked.doing(self.linker.display())? {
            linked if linked.status.success() => Ok(linked.stdout),
            failed => {
                Err(format!("linking failed: {}", String::from_utf8_lossy(&failed.stderr).trim()))
            }
        }
    }
}

/// What a folder holds, or nothing if it cannot be read.
pub(crate) fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
