//! Compares `inspect --json` with `llvm-readelf --notes`.

use crate::lab::{PROGRAM, output};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Where each of a kernel's keys in the note is in the JSON.
const KERNEL_KEYS: [(&str, &str); 14] = [
    (".name", "/name"),
    (".kernarg_segment_size", "/kernarg_size"),
    (".kernarg_segment_align", "/kernarg_align"),
    (".reqd_workgroup_size", "/required_workgroup"),
    (".max_flat_workgroup_size", "/max_workgroup"),
    (".wavefront_size", "/wave_size"),
    (".group_segment_fixed_size", "/workgroup_memory"),
    (".private_segment_fixed_size", "/scratch"),
    (".uses_dynamic_stack", "/dynamic_stack"),
    (".sgpr_count", "/registers/scalar"),
    (".vgpr_count", "/registers/vector"),
    (".agpr_count", "/registers/accumulator"),
    (".sgpr_spill_count", "/registers/scalar_spills"),
    (".vgpr_spill_count", "/registers/vector_spills"),
];

/// For each field of an argument in the JSON, its keys in the note. The first one present counts.
const ARGUMENT_KEYS: [(&str, &[&str]); 7] = [
    ("name", &[".name"]),
    ("type", &[".type_name", ".value_type"]),
    ("kind", &[".value_kind"]),
    ("access", &[".actual_access", ".access"]),
    ("address_space", &[".address_space"]),
    ("offset", &[".offset"]),
    ("size", &[".size"]),
];

type Map<'a> = BTreeMap<&'a str, String>;

#[derive(Default)]
struct Noted<'a> {
    keys: Map<'a>,
    arguments: Vec<Map<'a>>,
}

/// Reads the YAML that LLVM prints, whose indentation is fixed.
fn parse(notes: &str) -> Vec<Noted<'_>> {
    let (mut kernels, mut last_key) = (Vec::<Noted>::new(), "");
    for line in notes.lines() {
        if line.starts_with("  - .") {
            kernels.push(Noted::default());
        }
        let Some(kernel) = kernels.last_mut() else { continue };
        if line.starts_with("      - .") {
            kernel.arguments.push(Map::new());
        }
        let entry = line.trim_start_matches([' ', '-']);
        let (key, value) = entry.split_once(':').unwrap_or(("", entry));
        let value = value.trim().trim_start_matches("!str ").trim_matches('\'').to_owned();
        match (line.len() - entry.len(), key.starts_with('.')) {
            (4, true) => {
                kernel.keys.insert(key, value);
                last_key = key;
            }
            (8, true) => drop(kernel.arguments.last_mut().unwrap().insert(key, value)),
            (8, false) if line.starts_with("      - ") => {
                kernel.keys.get_mut(last_key).unwrap().extend([&value, " "]);
            }
            _ => {}
        }
    }
    kernels
}

fn as_noted(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        Value::Array(items) => Some(items.iter().map(|item| format!("{item} ")).collect()),
        other => Some(other.to_string()),
    }
}

/// Returns how many kernels and arguments were compared.
pub fn assert_agreement(readelf: &Path, files: &[PathBuf]) -> (usize, usize) {
    let notes = output(readelf, "--notes", files);
    let report: Value = serde_json::from_str(&output(PROGRAM, "inspect --json", files)).unwrap();
    let (expected, kernels) = (parse(&notes), report["kernels"].as_array().unwrap());
    assert_eq!(kernels.len(), expected.len());
    for (kernel, noted) in kernels.iter().zip(&expected) {
        let file = &kernel["file"];
        for (key, pointer) in KERNEL_KEYS {
            let found = as_noted(kernel.pointer(pointer).unwrap());
            match noted.keys.get(key) {
                Some(value) => assert_eq!(found.as_ref(), Some(value), "{key} in {file}"),
                None => assert!(matches!(found.as_deref(), None | Some("0" | "false")), "{key}"),
            }
        }
        let arguments = kernel["arguments"].as_array().unwrap();
        assert_eq!(arguments.len(), noted.arguments.len(), "{file}");
        for (argument, noted) in arguments.iter().zip(&noted.arguments) {
            for (field, keys) in ARGUMENT_KEYS {
                let expected = keys.iter().find_map(|key| noted.get(key));
                assert_eq!(as_noted(&argument[field]).as_ref(), expected, "{field} in {file}");
            }
        }
    }
    (expected.len(), expected.iter().map(|kernel| kernel.arguments.len()).sum())
}
