//! Compiles a dependency once more, for its IR.
//!
//! It is given the very libraries that cargo gave it, so their types and symbols are the same.

use super::Stamp;
use super::cargo::{Records, Unit};
use crate::driver::{child, succeed};
use crate::invocation::Invocation;
use crate::output::{load, save};
use crate::reuse::DepInfo;
use crate::{Doing, Result};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// One way to compile a crate.
pub(super) struct Settings {
    name: &'static str,
    flags: Vec<String>,
}

/// With no features, dependencies or checks.
pub(super) fn plain() -> Settings {
    Settings { name: "plain", flags: vec!["-O".into()] }
}

/// With every `cfg` that cargo set. Its profile is taken to be that of the kernel's crate.
pub(super) fn as_built(unit: &Unit, records: &Records, user: &Invocation) -> Result<Settings> {
    let fingerprint = unit.fingerprint()?;
    let (script, mut flags) = (records.script_output(&fingerprint)?, user.profile_flags());
    let cfgs = script.lines().filter_map(|line| {
        line.trim().strip_prefix("cargo:")?.trim_start_matches(':').strip_prefix("rustc-cfg=")
    });
    flags.extend(cfgs.map(|cfg| format!("--cfg={cfg}")));
    flags.extend(fingerprint.features()?.iter().map(|name| format!("--cfg=feature={name:?}")));
    for (name, dependency) in records.dependencies(&fingerprint)? {
        flags.push(format!("--extern={name}={}", dependency.output().display()));
    }
    flags.extend(user.search_path().map(|folder| format!("-Ldependency={}", folder.display())));
    flags.extend(fingerprint.rustflags);
    Ok(Settings { name: "as-built", flags })
}

/// The result is kept beside the dependency, for every crate that needs it.
pub(super) fn bitcode(
    rustc: &Path,
    unit: &Unit,
    stamp: &Stamp,
    Settings { name, mut flags }: Settings,
    user: &Invocation,
) -> Result<Vec<u8>> {
    flags.extend(user.target_flags());
    let folder = unit.own_folder().join(name);
    let [lock, made_from, bitcode] = ["lock", "made-from", "crate.bc"].map(|it| folder.join(it));
    let lock = fs::create_dir_all(&folder).and_then(|()| File::create(lock));
    let _lock = lock.and_then(|file| file.lock().map(|()| file)).doing(folder.display())?;
    // The search path is the user's, and changes no result.
    let settings = flags.iter().filter(|flag| !flag.starts_with("-L")).cloned().collect();
    let wanted: (Stamp, Vec<String>) = (stamp.clone(), settings);
    if load(&made_from).as_ref() != Ok(&wanted) {
        let read = DepInfo::read(&unit.dep_info())?;
        let source = read.files.first().filter(|it| it.is_file()).ok_or("its source is gone")?;
        let (package, edition) = package(source)?;
        flags.extend([source.display().to_string(), format!("--edition={edition}")]);
        flags.push(format!("--crate-name={}", unit.name));
        let mut rustc = child(rustc, &Invocation::parse(flags), "rlib", &folder, &bitcode);
        rustc.env("CARGO_MANIFEST_DIR", package);
        for (name, value) in read.variables {
            match value {
                Some(value) => rustc.env(name, value),
                None => rustc.env_remove(name),
            };
        }
        succeed(&mut rustc)?;
        save(&made_from, &wanted)?;
    }
    fs::read(&bitcode).doing(bitcode.display())
}

/// The folder and edition of the package that holds `source`.
fn package(source: &Path) -> Result<(PathBuf, String)> {
    let source = std::path::absolute(source).doing(source.display())?;
    let manifests = source.ancestors().filter_map(|folder| {
        let text = fs::read_to_string(folder.join("Cargo.toml")).ok()?;
        Some((folder, toml::Value::Table(toml::from_str(&text).ok()?)))
    });
    let manifests: Vec<_> = manifests.collect();
    let (folder, own) = manifests.first().ok_or("its Cargo.toml was not found")?;
    let edition = match ["lib", "package"].iter().find_map(|key| own.get(key)?.get("edition")) {
        None => Some("2015"),
        Some(toml::Value::String(edition)) => Some(&**edition),
        Some(_) => manifests.iter().find_map(|(_, manifest)| {
            manifest.get("workspace")?.get("package")?.get("edition")?.as_str()
        }),
    };
    Ok((folder.to_path_buf(), edition.ok_or("its edition was not found")?.to_owned()))
}
