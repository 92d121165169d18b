//! The IR of workgroup memory and of float atomics, on every family that has module globals.

use kernarg_abi::{Frame, MAX_BLOCK_ALIGN, SCRATCH_BYTES};

/// `scope` is the family's name for all of a device's work-items.
pub(crate) fn workgroup_functions(frame: &Frame, scope: &str) -> String {
    let block = |name: &str, kind: &str, bytes: usize, content: &str, align: usize| {
        format!(
            "@kernarg_{name} = {kind} addrspace(3) global [{bytes} x i8] {content}, align {align}
define ptr @__kernarg_{name}() {{
  ret ptr addrspacecast (ptr addrspace(3) @kernarg_{name} to ptr)
}}
"
        )
    };
    let add = |name: &str, float: &str| {
        format!(
            "define {float} @__kernarg_atomic_add_{name}(ptr %at, {float} %value) {{
  %old = atomicrmw fadd ptr %at, {float} %value syncscope(\"{scope}\") monotonic
  ret {float} %old
}}
"
        )
    };
    [
        block("shared", "internal", frame.memory, "undef", MAX_BLOCK_ALIGN),
        block("scratch", "internal", SCRATCH_BYTES, "undef", MAX_BLOCK_ALIGN),
        block("launch_shared", "external", 0, "", MAX_BLOCK_ALIGN),
        add("f32", "float"),
        add("f64", "double"),
    ]
    .concat()
}
