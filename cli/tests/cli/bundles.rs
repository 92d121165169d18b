//! Kernel bundles.

use crate::fuzz::{damage, exercise, setting};
use crate::lab::Lab;
use crate::memory::bounded;
use fastrand::Rng;
use kernarg::abi::Arena;
use kernarg_binary::bundle::Contents;
use std::panic;

const FIXTURE: &[u8] = include_bytes!("../../../tests/data/version-1.bundle");
const HEADER_BYTES: usize = 28;

/// A file with the header that `docs/bundles.md` describes.
fn sealed(version: u32, body: &[u8]) -> Vec<u8> {
    let mut file = b"\x89KERNARG".to_vec();
    file.extend(version.to_le_bytes());
    file.extend((body.len() as u64).to_le_bytes());
    file.extend(crc32fast::hash(body).to_le_bytes());
    file.extend(crc32fast::hash(&file).to_le_bytes());
    [&file, body].concat()
}

fn edited(edit: impl FnOnce(&mut Contents)) -> Vec<u8> {
    let mut contents = Contents::decode(FIXTURE).unwrap();
    edit(&mut contents);
    contents.encode()
}

#[test]
fn a_bundle_is_inspected_and_compared() {
    assert_eq!(sealed(1, &FIXTURE[HEADER_BYTES..]), FIXTURE);
    let lab = Lab::empty();
    lab.write("old", FIXTURE);
    let text = lab.kernarg("inspect old").text();
    for heading in [
        "affine for gfx942 (code object v",
        "fill<u32, 3> for sm_75 (PTX",
        "chatty for xe-lp (SPIR-V 1.",
    ] {
        assert!(text.contains(heading), "{text}");
    }
    assert_eq!(lab.kernarg("diff old old").text(), "No breaking change in 3 kernels.\n");
    lab.write(
        "new",
        edited(|contents| {
            let values = contents.kernels[0].values.iter_mut();
            let floats: Vec<_> =
                values.filter(|it| it.type_name == "f32").map(|it| &mut it.offset).collect();
            let [base, slope] = floats.try_into().unwrap();
            std::mem::swap(base, slope);
        }),
    );
    let diff = lab.kernarg("diff old new");
    assert!(diff.status == 1 && diff.stdout.contains("the offset of `line.slope` changed"));
}

#[test]
fn a_bad_bundle_gets_one_line() {
    let (lab, body) = (Lab::empty(), &FIXTURE[HEADER_BYTES..]);
    let cases = [
        (sealed(2, body), "kernel bundle version 2 is not supported (supported: 1)"),
        (FIXTURE[..5].to_vec(), "cut off: it ends before the end of a bundle's header"),
        (FIXTURE[..900].to_vec(), "cut off: it ends before the end of the bundle"),
        (crate::lab::patched(FIXTURE, 12, &[0; 2]), "the checksum of its header is wrong"),
        (crate::lab::patched(FIXTURE, 900, b"damage"), "corrupt: its checksum is wrong"),
        ([FIXTURE, b"\n"].concat(), "more bytes follow"),
        (sealed(1, b"\x81\xa7kernels\xdd\xff\xff\xff\xff"), "corrupt: "),
        (edited(|it| it.kernels[0].symbol = "\x1b[2J".into()), r"no kernel `\u{1b}[2J`"),
        (edited(|it| it.kernels.clear()), "there are no kernels"),
    ];
    for (file, cause) in cases {
        bounded(&file, || drop(kernarg_binary::read(&file)));
        lab.write("bad", file);
        let run = lab.kernarg("inspect bad");
        assert!(run.status == 2 && run.stderr.lines().count() == 1, "{}", run.stderr);
        assert!(
            run.stderr.starts_with("error: bad: ") && run.stderr.contains(cause),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn many_values_and_targets_do_not_multiply() {
    let file = edited(|contents| {
        let kernel = &mut contents.kernels[0];
        kernel.values = vec![kernel.values[0].clone(); 2000];
        kernel.code = vec![kernel.code[1].clone(); 100];
    });
    bounded(&file, || kernarg_binary::read(&file).unwrap());
}

/// The checksum is made right again, or it would stop everything.
#[test]
fn damaged_bundles_are_read_or_refused() {
    // Other tests damage the code.
    let sample = edited(|it| it.kernels.iter_mut().for_each(|kernel| kernel.code.clear()));
    let (body, lab) = (&sample[HEADER_BYTES..], Lab::empty());
    let (places, whole) = (Vec::from_iter(0..body.len()), Contents::decode(FIXTURE).unwrap());
    let (mut rng, mut kept) = (Rng::with_seed(setting("KERNARG_FUZZ_SEED", 1)), Vec::new());
    for round in 0..4 * setting("KERNARG_FUZZ_ROUNDS", 600) {
        let file = sealed(1, &damage(body, &places, &mut rng));
        let read = || {
            let (mut contents, arena) = (Contents::decode(&file).ok()?, Arena::new());
            for (kernel, intact) in contents.kernels.iter_mut().zip(&whole.kernels) {
                if let Ok(layout) = kernel.layout(&arena) {
                    let slots = layout.slots.iter().filter(|slot| slot.is_packed());
                    assert!(slots.into_iter().all(|slot| slot.end().0 <= layout.size()));
                    assert!(!layout.to_string().contains('\x1b'));
                }
                let declared = intact.layout(&arena).unwrap().signature;
                let _ = kernel.check(declared).map_err(|error| error.to_string());
                kernel.code = intact.code[..1].to_vec();
            }
            Some(contents.encode()).filter(|file| kept.len() < 150 && exercise(file))
        };
        let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| bounded(&file, read)));
        if let Some(file) = outcome.unwrap_or_else(|_| panic!("round {round}")) {
            kept.push(round.to_string());
            lab.write(&round.to_string(), file);
        }
    }
    crate::fuzz::print_all(&lab, &kept);
}
