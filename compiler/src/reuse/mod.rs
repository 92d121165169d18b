//! Spares the child and the worker when an edit cannot have changed a kernel.

mod edit;

use crate::invocation::Invocation;
use crate::library::Stamp;
use crate::output::{load, save};
use crate::{BuiltKernel, Doing, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

pub(crate) use edit::names_in;

/// Everything from which a crate's kernels were last built.
#[derive(Serialize, Deserialize)]
pub(crate) struct Inputs {
    /// The hash of the command line, the targets and the compiler.
    settings: u64,
    variables: Vec<(String, Option<String>)>,
    /// Libraries and included files, which must not change at all.
    fixed: Vec<Stamp>,
    sources: Vec<(PathBuf, String)>,
    /// The names in the paths of the crate's functions that a kernel reaches.
    reached: BTreeSet<String>,
}

fn file(invocation: &Invocation) -> PathBuf {
    invocation.own_folder().join("inputs")
}

impl Inputs {
    /// Whether the last results still hold. If not, the record of them is dropped.
    pub fn still_hold(invocation: &Invocation, settings: u64) -> bool {
        let file = file(invocation);
        let renewed = load::<Self>(&file).ok().and_then(|inputs| inputs.renewed(settings));
        _ = fs::remove_file(&file);
        renewed.is_some_and(|inputs| save(&file, &inputs).is_ok())
    }

    fn renewed(mut self, settings: u64) -> Option<Self> {
        let is_set_alike = |(name, value): &(String, _)| env::var(name).ok() == *value;
        if self.settings != settings
            || !self.variables.iter().all(is_set_alike)
            || !self.fixed.iter().all(Stamp::is_current)
        {
            return None;
        }
        let mut is_edited = false;
        for (path, old) in &mut self.sources {
            let new = fs::read_to_string(path).ok()?;
            if new != *old {
                edit::spares_kernels(old, &new, &self.reached).then_some(())?;
                (*old, is_edited) = (new, true);
            }
        }
        // Touching a file is how people tell a macro that something which cargo cannot see is new.
        is_edited.then_some(self)
    }

    /// Notes the inputs of a child that started at `start`, unless they may have changed since.
    pub fn record(
        invocation: &Invocation,
        (settings, start): (u64, SystemTime),
        read: &DepInfo,
        kernels: &[BuiltKernel],
        reached: BTreeSet<String>,
    ) -> Result<()> {
        let inputs = || {
            let mut fixed = Vec::new();
            for kernel in kernels {
                fixed.extend_from_slice(&kernel.code.as_ref().ok()?.used);
            }
            let (mut sources, mut others) = (Vec::new(), Vec::new());
            for path in &read.files {
                match path.extension().filter(|it| *it == "rs").map(|_| fs::read_to_string(path)) {
                    Some(Ok(text)) => sources.push((path.clone(), text)),
                    _ => others.push(&**path),
                }
                fs::metadata(path).ok()?.modified().ok().filter(|&time| time < start)?;
            }
            for path in others.into_iter().chain(invocation.externs()) {
                fixed.push(Stamp::of(path.to_owned()).ok()?);
            }
            let variables = read.variables.clone();
            (!reached.is_empty() && !includes_its_own_text(&sources)).then_some(Self {
                settings,
                variables,
                fixed,
                sources,
                reached,
            })
        };
        inputs().map_or(Ok(()), |inputs| save(&file(invocation), &inputs))
    }
}

/// Then any edit may change a constant.
fn includes_its_own_text(sources: &[(PathBuf, String)]) -> bool {
    let mut including = sources.iter().filter(|(_, text)| text.contains("include_"));
    including.any(|(_, text)| text.contains(".rs\"") || text.contains("file!"))
}

/// What a run of rustc read.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct DepInfo {
    /// The crate's root comes first.
    pub files: Vec<PathBuf>,
    pub variables: Vec<(String, Option<String>)>,
}

impl DepInfo {
    pub fn read(file: &Path) -> Result<Self> {
        fs::read_to_string(file).map(|text| Self::parse(&text)).doing(file.display())
    }

    fn parse(text: &str) -> Self {
        let unescape = |value: &str| {
            let parts = value.split("\\\\").map(|it| it.replace("\\n", "\n").replace("\\r", "\r"));
            parts.collect::<Vec<_>>().join("\\")
        };
        let mut read = Self::default();
        for line in text.lines() {
            if let Some(setting) = line.strip_prefix("# env-dep:") {
                read.variables.push(match setting.split_once('=') {
                    Some((name, value)) => (name.into(), Some(unescape(value))),
                    None => (setting.into(), None),
                });
            } else if let Some(file) = line.strip_suffix(':') {
                read.files.push(file.replace("\\ ", " ").into());
            }
        }
        read
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dep_info_is_unescaped() {
        let text = "x.d: a\\ b.rs c.s\n\na\\ b.rs:\nc.s:\n\n# env-dep:A=1\\n\\\\n:\n# env-dep:B\n";
        let variables = vec![("A".into(), Some("1\n\\n:".into())), ("B".into(), None)];
        let files = vec!["a b.rs".into(), "c.s".into()];
        assert_eq!(DepInfo::parse(text), DepInfo { files, variables });
    }
}
