//! Memory with addresses, which a packed struct or a buffer can hold.
//!
//! Core OpenCL promises no memory that a kernel writes and the host reads without a command, and
//! would want a list of every buffer that a pointer can reach. This extension has neither fault.

use crate::backend::Handle;
use cl3::ext;
use std::ffi::{CStr, c_void};

pub(super) const EXTENSION: &str = "cl_intel_unified_shared_memory";

/// Turns the binding's optional function type into the function's own.
pub(super) trait Present {
    type Function;
}

impl<F> Present for Option<F> {
    type Function = F;
}

macro_rules! functions {
    ($($field:ident: $type:ident = $name:literal,)*) => {
        /// One platform's functions. The loader exports none of them.
        pub(super) struct Unified {
            $(pub $field: <ext::$type as Present>::Function,)*
        }

        impl Unified {
            pub fn of(platform: Handle) -> Option<Self> {
                // SAFETY: each has the type that the extension's header gives it, or is null.
                unsafe {
                    Some(Self { $($field: std::mem::transmute::<*mut c_void, ext::$type>(find(platform, $name)?)?,)* })
                }
            }
        }
    };
}

functions! {
    allocate: clDeviceMemAllocINTEL_t = c"clDeviceMemAllocINTEL",
    allocate_host: clHostMemAllocINTEL_t = c"clHostMemAllocINTEL",
    free: clMemFreeINTEL_t = c"clMemFreeINTEL",
    copy: clEnqueueMemcpyINTEL_t = c"clEnqueueMemcpyINTEL",
    fill: clEnqueueMemFillINTEL_t = c"clEnqueueMemFillINTEL",
    set_pointer: clSetKernelArgMemPointerINTEL_t = c"clSetKernelArgMemPointerINTEL",
}

fn find(platform: Handle, name: &CStr) -> Option<*mut c_void> {
    cl3::load_library()
        .as_ref()
        .ok()?
        .clGetExtensionFunctionAddressForPlatform(platform.0, name.as_ptr())
}

/// The status of one of these functions, as the binding gives that of the others.
pub(super) fn outcome(status: i32) -> Result<(), i32> {
    if status == 0 { Ok(()) } else { Err(status) }
}
