//! PTX parameter lists.

use crate::lab::{Lab, PTX, Run};
use kernarg_binary::{Error, Format, Kernel, Kind, read};

fn kernels(text: impl AsRef<[u8]>) -> Vec<Kernel> {
    read(text.as_ref()).unwrap().remove(0).kernels
}

fn places(kernel: &Kernel) -> Vec<(usize, usize)> {
    kernel.arguments.iter().map(|argument| (argument.offset, argument.size)).collect()
}

#[test]
fn parameters_lie_at_their_alignment() {
    let object = &read(PTX.as_bytes()).unwrap()[0];
    assert_eq!((object.format, &*object.target), (Format::Ptx(8, 4), "sm_90a"));
    let [blend, idle] = &object.kernels[..] else { panic!("{:?}", object.kernels) };
    assert_eq!(places(blend), [(0, 1), (8, 8), (16, 6), (24, 4), (32, 8)]);
    assert_eq!((&blend.arguments[1].kind, &blend.arguments[4].kind), (&Kind::Buffer, &Kind::Value));
    assert_eq!((blend.kernarg_size, blend.required_workgroup), (40, Some([128, 2, 1])));
    assert_eq!((idle.kernarg_size, idle.max_workgroup), (0, Some(256)));
}

#[test]
fn clang_lays_out_a_kernel_alike_for_both_vendors() {
    let Some(lab) = Lab::new() else { return };
    let index = |name| format!("#define __builtin_amdgcn_{name}_x() 1\n");
    let indices = ["workitem_id", "workgroup_id", "workgroup_size"].map(index).concat();
    lab.write("k.cu", indices + include_str!("../data/kernels.hip"));
    let options =
        "-nogpulib -nogpuinc --cuda-device-only --offload-arch=sm_52 -O2 -S k.cu -o k.ptx";
    Run::of(&mut lab.command("clang-22", options)).text();
    let (nvidia, amd) =
        (kernels(lab.read("k.ptx")), kernels(lab.code_object("k.co", "gfx942", "")));
    assert_eq!(nvidia.len(), 2);
    for (nvidia, amd) in nvidia.iter().zip(&amd) {
        assert_eq!(nvidia.name, amd.name);
        assert_eq!(places(nvidia), places(amd)[..amd.explicit_arguments().count()]);
    }
}

#[test]
fn editors_and_c_strings_change_nothing() {
    for text in [
        PTX.replace('\n', " \r\n").into_bytes(),
        PTX.replace('\n', "\r").into_bytes(),
        PTX.replace(" .ptr .global .align", ".ptr.global.align").into_bytes(),
        format!("\u{feff}{PTX}\0").into_bytes(),
        [b"// caf\xe9\n", PTX.trim_end().as_bytes()].concat(),
    ] {
        assert_eq!(kernels(text), kernels(PTX));
    }
}

#[test]
fn a_cut_inside_a_kernel_is_always_noticed() {
    let start = PTX.find(".visible").unwrap();
    for end in start + 1..PTX.find("\n}").unwrap() + 2 {
        let result = read(&PTX.as_bytes()[..end]);
        assert!(matches!(result, Err(Error::CutOff(_))), "{end}: {result:?}");
    }
}
