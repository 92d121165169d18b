//! The code objects in PyPI's `amd-aiter` wheel, which is kept in the target folder.

use crate::support::{skip, tool};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const VERSION: &str = "0.1.7.post2.dev18";
const COUNT: usize = 2613;

/// Their paths, unless the test is skipped.
pub fn code_objects() -> Option<Vec<PathBuf>> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("amd-aiter-{VERSION}"));
    if !folder.exists() {
        download(&folder)?;
    }
    let mut found = Vec::new();
    collect(&folder, &mut found);
    found.sort();
    assert_eq!(found.len(), COUNT, "delete {} to download it again", folder.display());
    Some(found)
}

/// Only a wheel is accepted, and it is only unzipped, so none of its code runs.
fn download(folder: &Path) -> Option<()> {
    let python = tool("python3")?;
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let run = |words: String| {
        Command::new(&python).args(words.split(' ')).current_dir(&scratch).output().unwrap()
    };
    let options = "--no-deps --only-binary :all: --python-version 3.12 --retries 1";
    let pip = run(format!("-m pip download {options} amd-aiter=={VERSION}"));
    if !pip.status.success() {
        let cause = String::from_utf8_lossy(&pip.stderr);
        skip(&format!("the amd-aiter wheel ({})", cause.lines().last().unwrap_or_default()));
        return None;
    }
    let unzip = run(format!("-m zipfile -e amd_aiter-{VERSION}-py3-none-any.whl files"));
    assert!(unzip.status.success(), "{unzip:?}");
    fs::rename(scratch.path().join("files"), folder).unwrap();
    Some(())
}

fn collect(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            collect(&path, found);
        } else if path.extension().is_some_and(|it| it == "co" || it == "hsaco") {
            found.push(path);
        }
    }
}
