//! Images and samplers, which SPIR-V keeps out of memory.
//!
//! The body passes a number around in the place of each. Where it uses one, a `switch` on that
//! number picks the parameter, and folds away when the number is a constant.

use super::entry::{PARAMETER, spelling};
use kernarg_abi::intel::{Parameter, PatchKind};

/// A sampler that the body makes is one of this many numbers: 1 for linear, plus 2 for repeating.
const CONSTANT_SAMPLERS: usize = 4;
const READ: &str = "_Z11read_imagef14ocl_image2d_roDv2_i";
const SAMPLE: &str = "_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_f";
const WRITE: &str = "_Z12write_imagef14ocl_image2d_woDv2_iDv4_f";

/// The number that stands for a parameter.
pub(super) fn token(index: usize) -> usize {
    CONSTANT_SAMPLERS + index
}

/// OpenCL's flags for a constant sampler, whose coordinates are normalised.
fn flags(sampler: usize) -> usize {
    const FILTERS: [usize; 2] = [0x10, 0x20];
    const EDGES: [usize; 2] = [2, 6];
    1 | FILTERS[sampler % 2] | EDGES[sampler / 2]
}

/// A function that runs `steps` on the one of `choices` that `%token` stands for. A choice is a
/// token, and the call that gives its value.
fn choose(head: &str, choices: &[(usize, String)], steps: impl Fn(&str) -> String) -> String {
    let cases: String =
        choices.iter().map(|(token, _)| format!(" i64 {token}, label %case{token}")).collect();
    let blocks = choices.iter().map(|(token, call)| {
        let name = format!("%chosen{token}");
        format!("case{token}:\n{name} = {call}\n{}\nret void\n", steps(&name))
    });
    format!(
        "define void {head} {{\nswitch i64 %token, label %none [{cases} ]\n{}none:\nret void\n}}\n",
        blocks.collect::<String>()
    )
}

/// The functions that `kernarg_device::image` calls.
pub(super) fn provided(parameters: &[Parameter]) -> String {
    if parameters.iter().all(|parameter| parameter.kind < PatchKind::Image) {
        return String::new();
    }
    let kinds = [PatchKind::Image, PatchKind::OutputImage, PatchKind::Sampler];
    let [image, output, sampler] = kinds.map(spelling);
    let mut ir = format!(
        "declare <4 x float> @{READ}({image}, <2 x i32>) memory(none) nounwind willreturn
declare <4 x float> @{SAMPLE}({image}, {sampler}, <2 x float>) memory(none) nounwind willreturn
declare void @{WRITE}({output}, <2 x i32>, <4 x float>) memory(inaccessiblemem: write) nounwind willreturn
declare {sampler} @__translate_sampler_initializer(i32) memory(none) nounwind willreturn
"
    );
    let [images, outputs, mut samplers] = kinds.map(|kind| {
        let of_kind = parameters.iter().enumerate().filter(|(_, parameter)| parameter.kind == kind);
        let choices = of_kind.map(|(index, _)| {
            (token(index), format!("call {} @{PARAMETER}{index}()", spelling(kind)))
        });
        choices.collect::<Vec<_>>()
    });
    samplers.extend((0..CONSTANT_SAMPLERS).map(|number| {
        (number, format!("call {sampler} @__translate_sampler_initializer(i32 {})", flags(number)))
    }));
    let pair = |name: &str, of: &str| {
        format!(
            "{name}.x = insertelement <2 x {of}> zeroinitializer, {of} %x, i32 0
{name}.at = insertelement <2 x {of}> {name}.x, {of} %y, i32 1\n"
        )
    };
    let keep = |name: &str| format!("\nstore <4 x float> {name}.texel, ptr %texel, align 4");
    ir += &choose("@__kernarg_image_read(i64 %token, i32 %x, i32 %y, ptr %texel)", &images, |it| {
        format!(
            "{}{it}.texel = call <4 x float> @{READ}({image} {it}, <2 x i32> {it}.at){}",
            pair(it, "i32"),
            keep(it)
        )
    });
    ir +=
        &choose("@__kernarg_image_write(i64 %token, i32 %x, i32 %y, ptr %texel)", &outputs, |it| {
            format!(
                "{}{it}.texel = load <4 x float>, ptr %texel, align 4
call void @{WRITE}({output} {it}, <2 x i32> {it}.at, <4 x float> {it}.texel)",
                pair(it, "i32")
            )
        });
    let head =
        format!("@kernarg.sample({image} %image, i64 %token, float %x, float %y, ptr %texel)");
    ir += &choose(&head, &samplers, |it| {
        format!(
            "{}{it}.texel = call <4 x float> @{SAMPLE}({image} %image, {sampler} {it}, <2 x float> {it}.at){}",
            pair(it, "float"),
            keep(it)
        )
    });
    let head = "@__kernarg_image_sample(i64 %token, i64 %sampler, float %x, float %y, ptr %texel)";
    ir + &choose(head, &images, |it| {
        format!(
            "call void @kernarg.sample({image} {it}, i64 %sampler, float %x, float %y, ptr %texel)"
        )
    })
}
