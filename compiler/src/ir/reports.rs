//! The IR by which a kernel reports to the host, on every family that has module globals.
//!
//! The runtime stores the address of host-visible memory in a global, so a report costs no argument.

use crate::generate::Kernel;

/// The functions that this kernel reports through. Their globals' names begin with `prefix`.
pub(crate) fn reports(kernel: &Kernel, prefix: &str) -> String {
    if kernel.faults.is_empty() { String::new() } else { fault(&format!("@\"{prefix}fault\"")) }
}

/// The load is volatile so that it is not a scalar one, which could be hoisted out of this cold path.
fn fault(global: &str) -> String {
    format!(
        "{global} = protected addrspace(1) externally_initialized global ptr addrspace(1) null
define void @__kernarg_report(i32 %site, i32 %x, i32 %y, i32 %z) {{
  %record = load volatile ptr addrspace(1), ptr addrspace(1) {global}
  %a = insertelement <4 x i32> poison, i32 %site, i32 0
  %b = insertelement <4 x i32> %a, i32 %x, i32 1
  %c = insertelement <4 x i32> %b, i32 %y, i32 2
  %d = insertelement <4 x i32> %c, i32 %z, i32 3
  store volatile <4 x i32> %d, ptr addrspace(1) %record
  ret void
}}
"
    )
}
