//! Damaged files never panic a reader or take much memory.
//!
//! `KERNARG_FUZZ_ROUNDS` makes the run longer, and `KERNARG_FUZZ_SEED` makes it another one.

use crate::lab::{Lab, PRELOAD, PTX};
use crate::memory::bounded;
use fastrand::Rng;
use kernarg_binary::{Declared, Descriptor, read};
use std::{env, panic};

/// Sizes and counts at their limits, MessagePack's widest headers, and PTX's structure.
const SPLICES: [&[u8]; 14] = [
    &[0; 8],
    &[0xff; 8],
    &[0xff, 0xff, 0xff, 0x7f],
    &[0, 0, 0, 0, 0, 0, 0, 0x80],
    b"\xdd\xff\xff\xff\xff",
    b"\xdf\xff\xff\xff\xff",
    b"\xdb\xff\xff\xff\xff",
    b"\xce\xff\xff\xff\xff",
    &[0x91; 64],
    b".entry ",
    b"[4294967295]",
    b".align 0 ",
    b"/*",
    b"}",
];

pub fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// `places` are the sample's bytes that are not zero: most of the others are padding.
pub fn damage(sample: &[u8], places: &[usize], rng: &mut Rng) -> Vec<u8> {
    let mut file = sample.to_vec();
    for _ in 0..rng.usize(1..4) {
        let at = (places[rng.usize(..places.len())] + rng.usize(..2)).min(file.len() - 1);
        let splice = SPLICES[rng.usize(..SPLICES.len())];
        match rng.u8(..16) {
            0 => file.truncate(at + 1),
            1 => drop(file.splice(at..at, splice.iter().copied())),
            2..6 => file[at..].iter_mut().zip(splice).for_each(|(byte, new)| *byte = *new),
            6..11 => file[at] = rng.u8(..),
            _ => file[at] ^= 1 << rng.u8(..8),
        }
    }
    file
}

/// Uses all that a caller can, and says whether the file was accepted.
pub fn exercise(file: &[u8]) -> bool {
    let _ = Descriptor::find(file, "saxpy");
    let objects = match read(file) {
        Ok(objects) => objects,
        Err(error) => {
            assert!(!error.to_string().contains(char::is_control), "{error:?}");
            return false;
        }
    };
    for object in &objects {
        for kernel in &object.kernels {
            let are_apart = kernel.arguments.is_sorted_by(|left, right| left.end() <= right.offset);
            assert!(are_apart || kernel.module.is_some());
            assert!(kernel.arguments.iter().all(|argument| argument.end() <= kernel.kernarg_size));
            let declared = Declared { name: "_a", offset: 4, size: 8, pointer: true };
            let _ = object.check(&kernel.name, &[declared]).map_err(|error| error.to_string());
            if let Some(code) = object.code(kernel) {
                assert!(code.loads().iter().all(|load| load.at < kernel.code.len()));
                assert!(code.entry().iter().all(|it| !it.to_string().is_empty()));
            }
        }
    }
    true
}

#[test]
fn damaged_files_are_read_or_refused() {
    let Some(lab) = Lab::new() else { return };
    let samples = [
        lab.code_object("hip", "gfx942", PRELOAD),
        lab.opencl("gfx10", "busy.cl", "-mcpu=gfx1030", &[]),
        lab.opencl("gfx12", "busy.cl", &format!("-mcpu=gfx1250 {PRELOAD}"), &[]),
        lab.bundle("plain", ""),
        lab.bundle("compressed", "--offload-compress"),
        lab.library("library"),
        lab.archive("archive").unwrap_or(PTX.into()),
        PTX.into(),
    ];
    let (seed, rounds) = (setting("KERNARG_FUZZ_SEED", 1), setting("KERNARG_FUZZ_ROUNDS", 600));
    let (mut rng, mut kept) = (Rng::with_seed(seed), Vec::new());
    for (index, sample) in samples.iter().enumerate() {
        let places: Vec<_> = (0..sample.len()).filter(|&at| sample[at] != 0).collect();
        for round in 0..rounds {
            let file = damage(sample, &places, &mut rng);
            let accepted = panic::catch_unwind(|| bounded(&file, || exercise(&file)));
            let accepted = accepted.unwrap_or_else(|_| panic!("sample {index}, round {round}"));
            if accepted && round < 600 + rounds / 100 {
                kept.push(format!("{index}-{round}"));
                lab.write(&kept[kept.len() - 1], file);
            }
        }
    }
    print_all(&lab, &kept);
}

/// What the readers accept goes on to the printers.
pub fn print_all(lab: &Lab, kept: &[String]) {
    assert!(kept.len() > 100, "only {} files got past the readers", kept.len());
    for files in kept.chunks(50) {
        let [first, last] = [&files[0], &files[files.len() - 1]];
        let inspect = format!("inspect --code --svg all.svg {}", files.join(" "));
        for words in [inspect, format!("diff {first} {last}"), format!("bindings {last}")] {
            let run = lab.kernarg(&words);
            assert!(run.status <= 2 && !run.stderr.contains("panicked"), "{words}: {}", run.stderr);
            assert!(!run.stdout.contains(|it: char| it.is_control() && it != '\n'), "{words}");
        }
        roxmltree::Document::parse(str::from_utf8(&lab.read("all.svg")).unwrap()).unwrap();
    }
}
