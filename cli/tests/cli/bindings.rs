//! `bindings`.

use crate::lab::{Lab, PTX, Run};
use kernarg_binary::Declared;
use serde_json::Value;

/// Has rustc parse the declarations and lay out their parameters, which must be the kernels' own.
pub fn assert_sound(lab: &Lab, file: &str) -> String {
    let text = lab.kernarg(&format!("bindings {file}")).text();
    let report = lab.kernarg(&format!("bindings --json {file}")).json();
    let bytes = lab.read(file);
    let objects = kernarg_binary::read(&bytes).unwrap();
    let mut source = format!("#[cfg(false)]\nmod declarations {{\n{text}\n}}\n");
    for kernel in report["kernels"].as_array().unwrap() {
        let (name, mut fields, mut declared) =
            (word(kernel, "rust_name"), String::new(), Vec::new());
        for parameter in kernel["parameters"].as_array().unwrap() {
            let [field, rust_type] = ["name", "type"].map(|key| word(parameter, key));
            let [offset, size] =
                ["offset", "size"].map(|key| parameter[key].as_u64().unwrap() as usize);
            fields += &format!("{field}: {rust_type},");
            source += &format!(
                "const _: () = assert!(core::mem::offset_of!({name}, {field}) == {offset});\n"
            );
            source += &format!("const _: () = assert!(size_of::<{rust_type}>() == {size});\n");
            declared.push(Declared {
                name: field,
                offset,
                size,
                pointer: rust_type.starts_with('*'),
            });
        }
        source += &format!("#[repr(C)] struct {name} {{ {fields} }}\n");
        objects[0].check(word(kernel, "name"), &declared).unwrap();
    }
    lab.write("declared.rs", source);
    let options = "--edition 2024 --crate-type lib --emit metadata declared.rs";
    Run::of(&mut lab.command("rustc", options)).text();
    text
}

fn word<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap()
}

#[test]
fn hip_kernels_are_declared_once_for_all_targets() {
    let Some(lab) = Lab::new() else { return };
    lab.bundle("bundle", "");
    // `cargo test --test assembly` compiles that file, and loads its kernels.
    assert_eq!(assert_sound(&lab, "bundle"), include_str!("../data/bindings.rs"));
}

#[test]
fn names_types_and_workgroups_are_used_where_given() {
    let Some(lab) = Lab::new() else { return };
    lab.opencl("k.co", "kernels.cl", "", &[]);
    assert!(assert_sound(&lab, "k.co").ends_with(
        "#[kernel(foreign = \"scale\", workgroup = [64, 2, 1])]\n\
        pub unsafe fn scale(input: *const f32, output: *mut f32, rows: i32, columns: i32);\n"
    ));
    lab.write("k.ptx", PTX);
    let blend = "fn blend(arg0: u8, arg1: *mut u8, arg2: [u16; 3], arg3: f32, arg4: u64);";
    assert!(assert_sound(&lab, "k.ptx").contains(blend));
}

#[test]
fn a_kernel_that_cannot_be_declared_is_named_and_left_out() {
    let Some(lab) = Lab::new() else { return };
    lab.opencl("k.co", "kernels.cl", "-DLOCAL", &[]);
    let run = lab.kernarg("bindings k.co");
    assert!(run.status == 2 && run.stdout.contains("fn scale(") && !run.stdout.contains("stage"));
    assert!(
        run.stderr.contains("`stage` is left out: Rust cannot pass the dynamic_shared_pointer")
    );

    lab.bundle("bundle", "-Xarch_gfx1201 -Dshort=int");
    let run = lab.kernarg("bindings bundle");
    assert!(run.status == 2 && run.stderr.contains("differs between gfx1201 and gfx942:xnack-"));
    assert!(lab.kernarg("bindings bundle --target gfx1201").text().contains("[u32; 3]"));
}
