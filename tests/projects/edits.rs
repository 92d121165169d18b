//! After an edit a kernel's code is never stale, and is generated again only if it changed.

use crate::scratch::Project;
use std::fs;
use std::time::SystemTime;

/// Constants can be read in PTX.
const PTX: (&str, &str) = ("KERNARG_TARGETS", "sm_75");
const RELEASE: [(&str, &str); 3] =
    [PTX, ("CARGO_PROFILE_RELEASE_LTO", "thin"), ("CARGO_PROFILE_RELEASE_PANIC", "abort")];
const INSTANCES: usize = 40;

fn has_float(ptx: &str, value: f32) -> bool {
    ptx.contains(&format!("0f{:08X}", value.to_bits()))
}

#[test]
fn functions_of_a_dependency_arrive_in_every_profile_and_follow_its_edits() {
    let (helper, source) = (Project::new("helper"), include_str!("sources/helper/lib.rs"));
    let manifest = "[package]\nname = 'helper'\nedition = '2018'\n[features]\npadded = []\n\
        [dependencies]\nrenamed = { package = 'libm', version = '0.2' }";
    helper.file("Cargo.toml", manifest).file("src/lib.rs", source);
    helper.file("build.rs", include_str!("sources/helper/build.rs"));
    let user = Project::new("calls_helper");
    user.manifest("2024", "helper = { path = '../helper', features = ['padded'] }\nlibm = '0.2'")
        .file("src/lib.rs", include_str!("sources/helper/user.rs"))
        .file("src/main.rs", include_str!("sources/helper/main.rs"));
    for words in ["run", "run --release"] {
        let ptx = user.cargo(words, &RELEASE).printed();
        let table = format!("{:?}", 7654.25_f32.to_le_bytes());
        assert!(has_float(&ptx, 1234.5) && ptx.contains(table.trim_matches(['[', ']'])), "{ptx}");
    }
    helper.file("src/lib.rs", &source.replace("1234.5", "4321.5"));
    let ptx = user.cargo("run", &[PTX]).printed();
    assert!(has_float(&ptx, 4321.5) && !has_float(&ptx, 1234.5), "{ptx}");

    let foreign =
        "extern \"C\" { fn rand() -> i32; }\npub fn noise() -> f32 { unsafe { rand() as f32 } }";
    helper.file("src/lib.rs", &(source.replace("1234.5", "noise()") + foreign));
    user.cargo("build", &[PTX]).refused(&[
        "it calls `rand`, which is in no Rust crate that cargo built",
        "-> helper::Weights::apply\n",
        "-> helper::noise\n",
    ]);
}

#[test]
fn an_edit_regenerates_only_what_it_changes() {
    let instances: Vec<_> = (0..INSTANCES).map(|index| format!("add<{index}>")).collect();
    let instantiate = format!("kernarg::instantiate!({});\n", instances.join(", "));
    let mut source = include_str!("sources/edited.rs").to_owned() + &instantiate;
    let project = Project::new("edited");
    project.file("src/limits.rs", "pub const FACTOR: u32 = 33333;");
    // What the program prints, and whether rustc made IR and for how many instances LLVM ran.
    let mut edit = |from: &str, to: &str| {
        source = source.replace(from, to);
        let start = SystemTime::now();
        let printed = project.file("src/main.rs", &source).cargo("run", &[PTX]).printed();
        let folder = project.caches().remove(0);
        let is_new = |file: &_| fs::metadata(file).unwrap().modified().unwrap() > start;
        let code = fs::read_dir(folder.join("code")).unwrap().map(|file| file.unwrap().path());
        (printed, (is_new(&folder.join("crate.bc")), code.filter(is_new).count()))
    };
    project.caches().iter().for_each(|folder| fs::remove_dir_all(folder).unwrap());
    let (first, work) = edit("", "");
    assert!(first.starts_with("hello at line 16") && first.contains("11111"), "{first}");
    assert_eq!(work, (true, INSTANCES));

    let (printed, work) = edit("\"hello\"", "\"welcome\"");
    assert_eq!((printed, work), (first.replace("hello", "welcome"), (false, 0)));
    let (printed, work) = edit("\"welcome\"", "\n\n\"hello\"");
    assert_eq!((printed, work), (first.replace("line 16", "line 18"), (true, 0)));

    let (printed, work) = edit("11111", "22222");
    assert!(printed.contains("22222") && !printed.contains("11111"), "{printed}");
    assert_eq!(work, (true, INSTANCES));
    project.file("src/limits.rs", "pub const FACTOR: u32 = 44445;");
    assert!(edit("\"hello\"", "\"welcome\"").0.contains("44445"));
}
