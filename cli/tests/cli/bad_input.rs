//! Files that are wrong, and names that are hostile.

use crate::bindings::assert_sound;
use crate::lab::{Lab, PROGRAM, PTX, find, patched, patched_after};
use crate::memory::bounded;
use kernarg_binary::{Error, read};

#[test]
fn each_bad_file_gets_one_line_and_the_others_are_still_read() {
    let Some(lab) = Lab::new() else { return };
    let good = lab.opencl("good", "kernels.cl", "", &[]);
    let (plain, packed) = (lab.bundle("plain", ""), lab.bundle("packed", "--offload-compress"));
    let descriptor = find(&good, &[0, 0, 0, 0, 0, 0, 0, 0, 24, 0, 0, 0, 0, 0, 0, 0, 0xc0]);
    let ptx = |from, to| PTX.replace(from, to).into_bytes();
    let cases = [
        (Vec::new(), "the file is empty"),
        (b"name,size\n".to_vec(), "not a code object, a bundle, a program, a library or PTX"),
        (std::fs::read(PROGRAM).unwrap(), "it holds no kernel of kernarg and no AMD GPU code"),
        (lab.opencl("unlinked", "kernels.cl", "-c", &[]), "is not linked"),
        (good[..40].to_vec(), "cut off: it ends before the end of the ELF header"),
        (good[..good.len() - 1].to_vec(), "cut off: it ends before the end of the section table"),
        (patched(&good, 8, &[5]), "code object version 7 is not supported (supported: 4 to 6)"),
        (patched(&good, 8, &[1]), "code object version 3 is not supported"),
        (patched_after(&good, b"amdhsa.version\x92", &[2]), "metadata version 2 is not supported"),
        (patched_after(&good, b"AMDGPU\0\0", &[0xc1]), "corrupt: metadata: "),
        (patched_after(&good, b".kernarg_segment_size", &[20]), "ends past its 20 bytes"),
        (patched_after(&good, b".offset", &[4]), "two arguments of `scale` share byte 8"),
        (patched_after(&good, b"by_", b"\n"), "unknown kind of argument `by_\\nalue`"),
        (patched_after(&good, b"\xa8scale", b"!"), "the descriptor of `scale` is not in the file"),
        (patched(&good, descriptor + 20, &[1]), "the code of `scale` is not in the file"),
        (patched(&good, descriptor + 58, &[99]), "`scale` preloads 99 registers"),
        (plain[..plain.len() - 1].to_vec(), "cut off: it ends before the end of bundle entry"),
        (
            patched_after(&plain, b"\x7fELF\x02\x01\x01\x40", &[9]),
            "gfx1201`: code object version 11",
        ),
        (
            lab.bundle("bitcode", "-fgpu-rdc --gpu-bundle-output --no-offload-new-driver"),
            "it is LLVM bitcode",
        ),
        (packed[..packed.len() - 1].to_vec(), "the end of a compressed bundle"),
        (patched(&packed, 4, &[4]), "compressed bundle version 4 is not supported"),
        (patched(&packed, 6, &[7]), "unknown method 7"),
        (patched(&packed, 20, &[1]), "expand to more than the limit of 256 MiB"),
        (patched(&packed, 24, &[0; 8]), "fails its checksum"),
        (ptx("8.4", "10.0"), "PTX version 10 is not supported"),
        (ptx(".f32", ".f33"), "line 14 has `.f33` in place of a parameter's type or name"),
        (ptx(".align 2", ".align 3"), "a parameter of `blend` is aligned to 3 bytes"),
        (ptx("[6]", "[65536][65536]"), "the parameters of `blend` take over 4 GiB"),
    ];
    let mut expected = vec![("missing".to_owned(), "No such file"), (".".to_owned(), "a folder")];
    for (index, (bytes, cause)) in cases.into_iter().enumerate() {
        lab.write(&format!("bad{index}"), bytes);
        expected.push((format!("bad{index}"), cause));
    }
    let files: Vec<_> = expected.iter().map(|(file, _)| file.as_str()).collect();
    let run = lab.kernarg(&format!("inspect --json good {} good", files.join(" ")));
    assert_eq!((run.status, run.stderr.lines().count()), (2, expected.len()), "{}", run.stderr);
    for (line, (file, cause)) in run.stderr.lines().zip(&expected) {
        assert!(line.starts_with(&format!("error: {file}: ")) && line.contains(cause), "{line}");
    }
    let counts = ["kernels", "errors"].map(|key| run.json()[key].as_array().unwrap().len());
    assert_eq!(counts, [2, expected.len()]);

    for words in ["bindings bad0", "diff good bad0", "diff --json bad0 good"] {
        let run = lab.kernarg(words);
        assert_eq!((run.status, &*run.stderr), (2, "error: bad0: the file is empty\n"));
    }
}

#[test]
fn a_binary_file_is_refused_wherever_it_is_cut() {
    let Some(lab) = Lab::new() else { return };
    let code_object = lab.code_object("k.co", "gfx942", "");
    let bundles = [lab.bundle("plain", ""), lab.bundle("packed", "--offload-compress")];
    for file in bundles.into_iter().chain([code_object]) {
        for end in (4..file.len()).step_by(13) {
            let result = read(&file[..end]).map(drop);
            assert!(matches!(result, Err(Error::CutOff(_))), "{end}: {result:?}");
        }
    }
}

#[test]
fn sizes_in_a_file_do_not_decide_how_much_memory_is_used() {
    let Some(lab) = Lab::new() else { return };
    let object = lab.opencl("k.co", "kernels.cl", "", &[]);
    let packed = lab.bundle("packed", "--offload-compress");

    let (count, id) = (5000_u64, b"hipv4-amdgcn-amd-amdhsa--gfx942");
    let fields = [32 + count * (24 + id.len() as u64), object.len() as u64, id.len() as u64];
    let entries = [fields.map(u64::to_le_bytes).as_flattened(), id].concat().repeat(count as usize);
    // A zstd frame of blocks that each repeat one byte 128 Ki times.
    let bomb = [&b"\x28\xb5\x2f\xfd\0\x38"[..], &b"\x02\0\x10\0".repeat(10_000)].concat();
    let ptx = |repeated: &str| format!(".version 8.0 .target sm_90 {}", repeated.repeat(200_000));
    let cases = [
        (
            [b"__CLANG_OFFLOAD_BUNDLE__", &count.to_le_bytes()[..], &entries, &object].concat(),
            "overlap",
        ),
        ([&b"__CLANG_OFFLOAD_BUNDLE__"[..], &[0xff; 8]].concat(), "cut off"),
        (patched_after(&object, b"amdhsa.kernels", b"\xdd\xff\xff\xff\xff"), "metadata"),
        (patched(&packed, 19, &[0x0f]), "its stated size"),
        ([&b"CCOB\x01\0\x01\0\0\x10\0\0checksum"[..], &bomb].concat(), "its stated size"),
        (ptx(".entry a{}").into_bytes(), "too many declarations"),
        (ptx("{").into_bytes(), "cut off"),
    ];
    for (file, cause) in cases {
        let error = bounded(&file, || read(&file)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }

    lab.write("huge.ptx", PTX.replace("[6]", "[4000000000]"));
    assert!(lab.kernarg("inspect huge.ptx --svg huge.svg").text().len() < 4000);
    assert!(lab.read("huge.svg").len() < 8000);
}

#[test]
fn names_stay_text() {
    let Some(lab) = Lab::new() else { return };
    let hostile = "\x1b[2J\u{9b}\u{202e}\n\"]*/</text><script>&\\\u{ffff}'";
    let [kernel, argument] = ["k", "a"].map(|letter| letter.repeat(hostile.len()));
    let file =
        lab.opencl("k.co", "kernels.cl", &format!("-Dscale={kernel} -Drows={argument}"), &[]);
    let file = [kernel, argument]
        .iter()
        .fold(file, |file, name| patched(&file, find(&file, name.as_bytes()), hostile.as_bytes()));
    lab.write("bad.co", patched_after(&file, b".type_name\xa3", b"\x1b\r<"));

    let commands = ["inspect --code bad.co --svg k.svg", "bindings bad.co", "diff bad.co k.co"];
    for words in commands.iter().flat_map(|words| [words.to_string(), format!("{words} --json")]) {
        let text = lab.kernarg(&words).stdout;
        assert!(text.contains("<script>"), "{words}: {text}");
        assert!(!text.contains(['\x1b', '\r', '\u{9b}', '\u{202e}']), "{words}");
        assert!(!text.contains("\n\"]*/"), "{words}");
    }
    assert_eq!(lab.kernarg("inspect --json bad.co").json()["kernels"][0]["name"], hostile);
    assert!(assert_sound(&lab, "bad.co").contains(&format!("foreign = {hostile:?}")));

    let svg = String::from_utf8(lab.read("k.svg")).unwrap();
    let svg = roxmltree::Document::parse(&svg).unwrap();
    assert!(!svg.descendants().any(|node| node.has_tag_name("script")));
    assert!(svg.descendants().any(|node| node.text().is_some_and(|it| it.contains("<script>&"))));
    assert_eq!(lab.kernarg("inspect \x1b[2J").stderr.find('\x1b'), None);
}
