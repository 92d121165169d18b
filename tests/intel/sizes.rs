//! Our payloads against those of the plain OpenCL C signatures, as Intel's compiler makes them.

use crate::ocloc::Tools;
use crate::random::{self, Repr};
use bumpalo::Bump;
use kernarg::Target;
use kernarg::abi::intel::Payload;
use kernarg::abi::{Leaf, Param, Shape, Signature};
use rayon::prelude::*;
use serde_json::Value as Json;

/// A type's shape, and how C declares `name` with it.
fn declare<'a>(
    arena: &'a Bump,
    described: &Json,
    name: &str,
    types: &mut String,
) -> (&'a Shape<'a>, String) {
    let (shape, declaration) = if let Some(scalar) = described.as_str() {
        let (shape, spelling) = match scalar {
            // OpenCL C allows no pointer in a struct that is an argument, and no `bool`.
            "ptr" | "ptr_mut" if name.starts_with('f') => {
                (Shape::pointer::<u64>("pointer"), "ulong")
            }
            "ptr" | "ptr_mut" => (Shape::pointer::<u64>("pointer"), "global int*"),
            "bool" => (Shape::leaf::<bool>("bool", Leaf::Bool), "char"),
            "i8" | "u8" => (Shape::leaf::<u8>("u8", Leaf::Number), "char"),
            "i16" | "u16" => (Shape::leaf::<u16>("u16", Leaf::Number), "short"),
            "i32" | "u32" | "f32" => (Shape::leaf::<u32>("u32", Leaf::Number), "int"),
            "i64" | "u64" | "f64" => (Shape::leaf::<u64>("u64", Leaf::Number), "long"),
            _ => panic!("{scalar} is no type"),
        };
        (shape, format!("{spelling} {name}"))
    } else if let Some(len) = described["len"].as_u64() {
        let (element, declaration) =
            declare(arena, &described["array"], &format!("f[{len}]"), types);
        return wrap(Shape::array(element, len as usize), &[declaration], (arena, name, types));
    } else {
        let fields = described["struct"].as_array().unwrap().iter().enumerate();
        let (shapes, fields): (Vec<_>, Vec<_>) =
            fields.map(|(at, field)| declare(arena, field, &format!("f{at}"), types)).unzip();
        let repr = described["align"].as_u64().map_or(Repr::C, |align| Repr::Rust(align as usize));
        return wrap(random::structure(arena, &shapes, repr), &fields, (arena, name, types));
    };
    (arena.alloc(shape), declaration)
}

fn wrap<'a>(
    shape: Shape<'a>,
    fields: &[String],
    (arena, name, types): (&'a Bump, &str, &mut String),
) -> (&'a Shape<'a>, String) {
    let tag = format!("struct s{}", types.len());
    *types +=
        &format!("{tag} {{ {}; }} __attribute__((aligned({})));\n", fields.join("; "), shape.align);
    (arena.alloc(shape), format!("{tag} {name}"))
}

/// With `--nocapture`, this prints the totals in `docs/figures.md`.
#[test]
fn no_payload_is_larger_than_that_of_plain_opencl_c() {
    if !Tools::are_installed() {
        return;
    }
    let (arena, mut source, mut layouts) = (Bump::new(), String::new(), Vec::new());
    for (index, line) in include_str!("../data/signatures.jsonl").lines().enumerate() {
        let row: Json = serde_json::from_str(line).unwrap();
        let args = row["args"].as_array().unwrap().iter().enumerate();
        let (shapes, declarations): (Vec<_>, Vec<_>) =
            args.map(|(at, arg)| declare(&arena, arg, &format!("a{at}"), &mut source)).unzip();
        // Intel's compiler keeps the place of every argument, and loads as far as the last that is used.
        let uses: String = (0..shapes.len())
            .map(|at| {
                format!("for (int i = 0; i < sizeof a{at}; i++) sum += ((char*)&a{at})[i];\n")
            })
            .collect();
        source += &format!(
            "__attribute__((intel_reqd_sub_group_size(16))) kernel void k{index}({}) {{\n\
             int sum = 0;\n{uses}*(volatile global int*)64 = sum;\n}}\n",
            declarations.join(", ")
        );
        let params =
            arena.alloc_slice_fill_iter(shapes.into_iter().map(|shape| Param::new("", shape)));
        layouts.push(random::plan(
            &arena,
            Signature::new(arena.alloc_str(&format!("k{index}")), params),
        ));
    }
    [Target::XeLp, Target::XeHpg, Target::XeHpc].into_par_iter().for_each(|target| {
        let xe = target.chip().xe.unwrap();
        let tools = Tools::new(xe);
        let (compiled, mut totals) = (tools.compile_c(&source), [[0; 2]; 3]);
        let prologues: Vec<_> =
            layouts.iter().map(|layout| &*compiled[layout.signature.name].prologue).collect();
        for (layout, code) in layouts.iter().zip(tools.disassemble(&prologues)) {
            let (ours, plain) =
                (Payload::new(*layout, target).unwrap(), compiled[layout.signature.name].size());
            let loads = code.iter().filter(|(_, instruction)| instruction.contains("send")).count();
            let registers = plain.div_ceil(xe.register_bytes());
            assert!(ours.size() <= plain, "{ours}\nis larger than {plain} bytes");
            let measures = [
                [ours.size(), plain],
                [ours.register_count(), registers],
                [ours.load_count(), loads],
            ];
            totals =
                std::array::from_fn(|at| [0, 1].map(|side| totals[at][side] + measures[at][side]));
        }
        println!(
            "{target}, {} signatures, [ours, plain] bytes, registers and loads: {totals:?}",
            layouts.len()
        );
    });
}
