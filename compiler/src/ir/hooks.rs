//! Replaces the functions that `kernarg_device::hook` defines for the CPU.

use super::{PROVIDED, rust_name};
use crate::llvm::Module;

/// The hook that tells a GPU from the CPU.
const IS_GPU: &str = "is_gpu";
/// A value of zero for `memory` means that it touches none.
const PURE: &[&str] = &["nounwind", "willreturn", "nosync", "memory", "speculatable"];
const MARKER: &[&str] = &["nounwind", "willreturn", "nosync"];
const ORDERED: &[&str] = &["nounwind", "willreturn", "convergent"];

/// Makes each hook a declaration that a GPU family defines, and tells the optimiser what it cannot
/// see of those and of the entry's own foreign functions.
pub(super) fn declare(module: &Module<'_>) {
    for function in module.functions().filter(|function| function.name().starts_with(PROVIDED)) {
        function.add_attributes(if function.name() == super::faults::ITEM { MARKER } else { PURE });
    }
    for function in module.functions() {
        let path = rust_name(function);
        let (name, attributes) = match path.split("::").collect::<Vec<_>>()[..] {
            ["kernarg_device", .., name, "pure_hook"] => (name, PURE),
            ["kernarg_device", .., name, "ordered_hook"] => (name, ORDERED),
            _ => continue,
        };
        let hook = module.declare_like(&format!("{PROVIDED}{name}"), function);
        hook.add_attributes(attributes);
        function.replace_uses(hook);
        for call in hook.calls() {
            call.remove_call_attribute("alwaysinline");
            if name == IS_GPU {
                call.replace_uses(call.type_of().constant(-1));
                call.erase();
            }
        }
    }
}
