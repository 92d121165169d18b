//! Declared order against clang, on signatures from real libraries.

use crate::random::{self, Repr};
use crate::support::tool;
use bumpalo::Bump;
use kernarg_abi::{LaunchValue, Leaf, Order, Param, Shape, Signature};
use kernarg_checker::{Stored, Value};
use serde_json::Value as Json;
use std::process::Command;

const COPY: &str = "template <class T> __attribute__((device)) void copy(long* to, T value) {
    *(T*)to = value;
}
__attribute__((device)) void copy(long* to, bool value) { *(char*)to = *(char*)&value & 1; }
";

/// Builds one type in both languages.
struct Types<'a> {
    arena: &'a Bump,
    /// C++ definitions.
    source: String,
}

impl<'a> Types<'a> {
    /// Returns the shape, the C++ type, and the way to each leaf.
    fn add(&mut self, described: &Json) -> (&'a Shape<'a>, String, Vec<String>) {
        let (shape, body, leaves) = if let Some(name) = described.as_str() {
            let (shape, spelling) = match name {
                "ptr" | "ptr_mut" => (Shape::pointer::<u64>("pointer"), "void*"),
                "bool" => (Shape::leaf::<bool>("bool", Leaf::Bool), "bool"),
                "i8" | "u8" => (Shape::leaf::<u8>("u8", Leaf::Number), "char"),
                "i16" | "u16" => (Shape::leaf::<u16>("u16", Leaf::Number), "short"),
                "i32" | "u32" => (Shape::leaf::<u32>("u32", Leaf::Number), "int"),
                "i64" | "u64" => (Shape::leaf::<u64>("u64", Leaf::Number), "long"),
                "f32" => (Shape::leaf::<f32>("f32", Leaf::Number), "float"),
                "f64" => (Shape::leaf::<f64>("f64", Leaf::Number), "double"),
                _ => panic!("{name} is no type"),
            };
            return (self.arena.alloc(shape), spelling.to_owned(), vec![String::new()]);
        } else if let Some(len) = described["len"].as_u64() {
            let (element, spelling, leaves) = self.add(&described["array"]);
            let paths = (0..len)
                .flat_map(|index| leaves.iter().map(move |leaf| format!("[{index}]{leaf}")));
            (Shape::array(element, len as usize), format!("{spelling}[{len}]"), paths.collect())
        } else {
            let (shapes, fields, leaves) = self.list(&described["struct"], ".");
            let align = described["align"].as_u64();
            let shape =
                random::structure(self.arena, &shapes, Repr::Rust(align.unwrap_or(1) as usize));
            let align = align.map_or(String::new(), |align| format!("alignas({align})"));
            (
                shape,
                format!("struct {align} s{} {{ {}; }}", self.source.len(), fields.join("; ")),
                leaves,
            )
        };
        let name = format!("t{}", self.source.len());
        self.source += &format!("using {name} = {body};\n");
        (self.arena.alloc(shape), name, leaves)
    }

    /// Returns the shapes, declarations and leaves of fields or parameters.
    fn list(
        &mut self,
        described: &Json,
        prefix: &str,
    ) -> (Vec<&'a Shape<'a>>, Vec<String>, Vec<String>) {
        let (mut shapes, mut declarations, mut paths) = (vec![], vec![], vec![]);
        for (index, item) in described.as_array().unwrap().iter().enumerate() {
            let (shape, spelling, leaves) = self.add(item);
            shapes.push(shape);
            declarations.push(format!("{spelling} f{index}"));
            paths.extend(leaves.iter().map(|leaf| format!("{prefix}f{index}{leaf}")));
        }
        (shapes, declarations, paths)
    }
}

/// clang builds a probe for each signature, and the checker sees from which bytes it takes each leaf.
#[test]
fn declared_order_has_the_offsets_of_clang() {
    let (Some(clang), Some(objdump)) = (tool("clang-22"), tool("llvm-objdump-22")) else { return };
    let arena = Bump::new();
    let (mut types, mut layouts) = (Types { arena: &arena, source: COPY.to_owned() }, Vec::new());
    for (index, line) in include_str!("../data/signatures.jsonl").lines().enumerate() {
        let row: Json = serde_json::from_str(line).unwrap();
        let (shapes, declarations, leaves) = types.list(&row["args"], "");
        let copy = |(at, leaf)| format!("copy(out + {at}, {leaf});");
        types.source += &format!(
            "extern \"C\" __attribute__((global)) void k{index}({}, long* out) {{ {} }}\n",
            declarations.join(", "),
            leaves.iter().enumerate().map(copy).collect::<String>()
        );
        let out = &*arena.alloc(Shape::pointer::<u64>("pointer"));
        let params: Vec<_> =
            shapes.into_iter().chain([out]).map(|shape| Param::new("", shape)).collect();
        let signature = Signature::new("", arena.alloc_slice_copy(&params));
        layouts.push(random::plan(&arena, Signature { order: Order::Declared, ..signature }));
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("kernels.hip"), &types.source).unwrap();
    let status = Command::new(clang)
        .args(["-O2", "--offload-arch=gfx942", "--offload-device-only", "--no-gpu-bundle-output"])
        .args(["-nogpuinc", "-nogpulib", "kernels.hip", "-o", "kernels.co"])
        .current_dir(&folder)
        .status();
    assert!(status.unwrap().success());
    let code_object = std::fs::read(folder.path().join("kernels.co")).unwrap();
    let kernels = kernarg_checker::read(&objdump, &code_object).unwrap();
    assert_eq!(kernels.len(), layouts.len());
    for (layout, kernel) in layouts.iter().zip(kernels) {
        let (out, slots) = layout.slots[LaunchValue::COUNT..].split_last().unwrap();
        assert_eq!(
            kernel.arguments().nth(layout.signature.params.len() - 1),
            Some(out.offset.0..layout.size())
        );
        let claim = |(index, slot): (usize, &kernarg_abi::Slot)| Stored {
            offset: 8 * index,
            value: match slot.leaf {
                Leaf::Bool => Value::bit(slot.offset.0, 0).zero_extended(8),
                _ => Value::bytes(slot.offset.0, slot.size),
            },
        };
        let claims: Vec<_> = slots.iter().enumerate().map(claim).collect();
        // clang lets a load take in padding or overwrite its base, which says nothing of offsets.
        if let Err(mut faults) = kernel.prove_stores(out.offset.0, &claims) {
            use kernarg_checker::Rule::{BaseOverwritten, NotInMetadata};
            faults.list.retain(|fault| !matches!(fault.rule, BaseOverwritten | NotInMetadata));
            assert!(faults.list.is_empty(), "{faults}");
        }
    }
}
