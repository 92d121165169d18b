//! Reads what cargo records of each crate that it builds: its *fingerprint*.
//!
//! Both of cargo's layouts are read: `.fingerprint/NAME-HASH` beside `deps`, and
//! `NAME/HASH/fingerprint` beside `out`.

use crate::invocation::Invocation;
use crate::toolchain::files_in;
use crate::{Doing, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

const SHARED_RECORDS: &str = ".fingerprint";
const OWN_RECORDS: &str = "fingerprint";
const BUILD_SCRIPT: &str = "build_script_build";
/// Cargo starts a library before its dependencies end, and writes each record only at its end.
const PATIENCE: Duration = Duration::from_secs(300);

/// A library that cargo built.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Unit {
    pub name: String,
    hash: String,
    /// Where rustc wrote it.
    folder: PathBuf,
    /// The file that holds the hash of its fingerprint. The fingerprint itself lies beside that.
    record: PathBuf,
}

#[derive(Deserialize)]
pub(super) struct Fingerprint {
    /// A list, as text.
    features: String,
    /// The package, the name by which it is known here, its privacy, and its fingerprint's hash.
    deps: Vec<(IgnoredAny, String, IgnoredAny, u64)>,
    pub rustflags: Vec<String>,
}

impl Fingerprint {
    pub fn features(&self) -> Result<Vec<String>> {
        serde_json::from_str(&self.features).doing("reading cargo's list of features")
    }
}

impl Unit {
    /// The unit whose output is `libNAME-HASH.…`.
    fn of_output(file: &Path) -> Option<Self> {
        let (name, hash) = file.file_stem()?.to_str()?.strip_prefix("lib")?.rsplit_once('-')?;
        let (above, record) = (file.parent()?.parent()?, format!("lib-{name}"));
        let own = Some(above.join(OWN_RECORDS)).filter(|folder| folder.is_dir());
        let folder = own.or_else(|| {
            files_in(&above.join(SHARED_RECORDS)).find(|it| it.to_string_lossy().ends_with(hash))
        })?;
        Self::of_record(&folder.join(record))
    }

    fn of_record(record: &Path) -> Option<Self> {
        let name = record.file_name()?.to_str()?.strip_prefix("lib-")?.to_owned();
        let (records, above) = (record.parent()?, record.parent()?.parent()?);
        let (named, folder) = if records.ends_with(OWN_RECORDS) {
            (above, above.join("out"))
        } else {
            (records, above.with_file_name("deps"))
        };
        let hash = named.file_name()?.to_str()?.rsplit('-').next()?.to_owned();
        Some(Self { name, hash, folder, record: record.to_owned() })
    }

    fn file(&self, prefix: &str, extension: &str) -> PathBuf {
        self.folder.join(format!("{prefix}{}-{}.{extension}", self.name, self.hash))
    }

    pub fn rlib(&self) -> PathBuf {
        self.file("lib", "rlib")
    }

    /// What a dependent crate is given, which for a macro is a shared library.
    pub fn output(&self) -> PathBuf {
        let macros = || self.file(env::consts::DLL_PREFIX, env::consts::DLL_EXTENSION);
        Some(self.rlib()).filter(|rlib| rlib.exists()).unwrap_or_else(macros)
    }

    /// rustc's list of the files and variables that it read.
    pub fn dep_info(&self) -> PathBuf {
        self.file("", "d")
    }

    pub fn own_folder(&self) -> PathBuf {
        self.file("", "kernarg")
    }

    /// Waits until it is built.
    pub(super) fn fingerprint(&self) -> Result<Fingerprint> {
        wait_for(&self.name, || {
            // Cargo empties the hash when a crate is out of date.
            fs::read(&self.record).ok().filter(|hash| !hash.is_empty())?;
            let text = fs::read(self.record.with_extension("json")).ok()?;
            Some(serde_json::from_slice(&text))
                .filter(|read| !read.as_ref().is_err_and(serde_json::Error::is_eof))
        })?
        .doing(format_args!("cargo's record of `{}` is in an unknown form", self.name))
    }
}

fn wait_for<T>(name: &str, mut attempt: impl FnMut() -> Option<T>) -> Result<T> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        match attempt() {
            Some(found) => return Ok(found),
            None => thread::sleep(Duration::from_millis(50)),
        }
    }
    Err(format!("cargo did not finish building `{name}`: build again"))
}

/// The records of the crates that one crate can reach.
pub(super) struct Records {
    direct: Vec<Unit>,
    /// The folders that hold the folders of rustc's outputs.
    roots: BTreeSet<PathBuf>,
    by_hash: RefCell<HashMap<String, PathBuf>>,
}

impl Records {
    pub fn of(invocation: &Invocation) -> Self {
        let roots = invocation.search_path().filter_map(Path::parent).map(Path::to_owned);
        Self {
            direct: invocation.externs().filter_map(Unit::of_output).collect(),
            roots: roots.collect(),
            by_hash: RefCell::default(),
        }
    }

    /// The nearest library that passes `test`.
    pub fn find(&self, test: impl Fn(&Unit) -> Result<bool>) -> Result<Option<Unit>> {
        let (mut queue, mut seen) = (VecDeque::from(self.direct.clone()), BTreeSet::new());
        while let Some(unit) = queue.pop_front() {
            if !seen.insert(unit.clone()) {
                continue;
            }
            let fingerprint = unit.fingerprint()?;
            if unit.rlib().exists() {
                if test(&unit)? {
                    return Ok(Some(unit));
                }
                queue.extend(self.dependencies(&fingerprint)?.into_iter().map(|(_, unit)| unit));
            }
        }
        Ok(None)
    }

    /// The `libm` that kernarg depends on.
    pub fn maths(&self) -> Result<Unit> {
        let missing =
            "its maths comes from the `libm` crate, which is found only in a build by cargo";
        let device = self.find(|unit| Ok(unit.name == "kernarg_device"))?.ok_or(missing)?;
        let found = self.dependencies(&device.fingerprint()?)?;
        Ok(found.into_iter().find(|(name, _)| name == "libm").ok_or(missing)?.1)
    }

    /// Each by the name that the dependent crate has for it.
    pub fn dependencies(&self, of: &Fingerprint) -> Result<Vec<(String, Unit)>> {
        let mut found = Vec::new();
        for (_, name, _, hash) in of.deps.iter().filter(|(_, name, ..)| name != BUILD_SCRIPT) {
            found.extend(Unit::of_record(&self.record(name, *hash)?).map(|it| (name.clone(), it)));
        }
        Ok(found)
    }

    /// What the crate's build script printed.
    pub fn script_output(&self, of: &Fingerprint) -> Result<String> {
        let script = of.deps.iter().find(|(_, name, ..)| name == BUILD_SCRIPT);
        let Some((_, name, _, hash)) = script else { return Ok(String::new()) };
        let record = self.record(name, *hash)?;
        let records = record.parent().unwrap_or(&record);
        let file = if records.ends_with(OWN_RECORDS) {
            records.with_file_name("run/stdout")
        } else {
            let named = records.file_name().unwrap_or_default();
            records.with_file_name("../build").join(named).join("output")
        };
        Ok(String::from_utf8_lossy(&fs::read(&file).doing(file.display())?).into_owned())
    }

    fn record(&self, name: &str, hash: u64) -> Result<PathBuf> {
        let hash = format!("{:016x}", hash.swap_bytes());
        let known = || self.by_hash.borrow().get(&hash).cloned();
        wait_for(name, || {
            known().or_else(|| {
                self.by_hash.replace(self.read_hashes());
                known()
            })
        })
    }

    fn read_hashes(&self) -> HashMap<String, PathBuf> {
        let folders = self
            .roots
            .iter()
            .flat_map(|root| files_in(&root.join(SHARED_RECORDS)).chain([root.join(OWN_RECORDS)]));
        let is_wanted = |name: &str| name.starts_with("lib-") || name.starts_with("run-");
        folders
            .flat_map(|folder| files_in(&folder))
            .filter(|file| file.extension().is_none())
            .filter(|file| file.file_name().is_some_and(|name| is_wanted(&name.to_string_lossy())))
            .filter_map(|file| Some((fs::read_to_string(&file).ok()?, file)))
            .collect()
    }
}
