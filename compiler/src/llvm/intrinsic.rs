//! What it takes to check an intrinsic that a user names.

use super::module::ContextRef;
use super::{Bool, Context, Type, copy_text};
use std::cell::Cell;
use std::ffi::c_char;
use std::sync::Once;
use std::{process, ptr, thread};

/// If the intrinsic exists, its type, unless it has many.
pub(crate) fn intrinsic_type(context: &Context, name: &str) -> Option<Option<Type>> {
    if !name.starts_with("llvm.") || name.contains('\0') {
        return None;
    }
    let id @ 1.. =
        call!(LLVMLookupIntrinsicID(name.as_ptr() => *const u8, name.len() => usize) -> u32)
    else {
        return None;
    };
    Some((!call!(LLVMIntrinsicIsOverloaded(id => u32) -> Bool).get()).then(|| {
        call!(LLVMIntrinsicGetType(**context => ContextRef, id => u32, ptr::null() => *const Type, 0 => usize) -> Type)
    }))
}

type Report = Box<dyn FnOnce(String)>;

thread_local! {
    static REPORT: Cell<Option<Report>> = const { Cell::new(None) };
}

/// If LLVM gives up on this thread, `report` hears why, and the thread sleeps for ever. On any other
/// the process still ends.
pub(crate) fn on_fatal_error(report: Report) {
    extern "C" fn handle(reason: *const c_char) {
        let Some(report) = REPORT.take() else {
            eprintln!("LLVM ERROR: {}", copy_text(reason));
            process::exit(101);
        };
        report(copy_text(reason));
        loop {
            thread::park();
        }
    }
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        call!(LLVMResetFatalErrorHandler());
        call!(LLVMInstallFatalErrorHandler(handle => extern "C" fn(*const c_char)));
    });
    REPORT.set(Some(report));
}
