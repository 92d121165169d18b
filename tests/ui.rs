//! Each mistake in `tests/ui` gives the message beside it. `TRYBUILD=overwrite` renews those.

use std::fs;
use std::path::{Path, PathBuf};

/// The folder whose programs compile and run. Without one, trybuild would only run `cargo check`,
/// which builds no GPU code.
const PASSING: &str = "pass";
/// The folder whose cases hold more than one mistake.
const SEVERAL: &str = "several";

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn one_mistake_gives_one_error() {
    // SAFETY: this is the program's only test, so no other thread reads the environment.
    unsafe {
        std::env::set_var("KERNARG_TARGETS", "gfx942");
        std::env::remove_var("KERNARG_PRELOAD");
    }
    let topics: Vec<_> =
        entries(Path::new("tests/ui")).filter(|topic| !topic.ends_with(PASSING)).collect();
    let cases = trybuild::TestCases::new();
    cases.pass(format!("tests/ui/{PASSING}/*.rs"));
    topics.iter().for_each(|topic| cases.compile_fail(topic.join("*.rs")));
    drop(cases);

    let single = topics.iter().filter(|topic| !topic.ends_with(SEVERAL));
    for case in single.flat_map(|topic| entries(topic)) {
        if case.extension().is_some_and(|extension| extension == "stderr") {
            let text = fs::read_to_string(&case).unwrap();
            let starts = |line: &&str| line.starts_with("error") || line.starts_with("warning");
            assert_eq!(text.lines().filter(starts).count(), 1, "{}", case.display());
            let place = text.lines().find(|line| line.trim_start().starts_with("-->")).unwrap();
            assert!(place.contains("tests/ui/"), "{} points elsewhere", case.display());
        }
    }
}
