//! Turns a kernel's panic into an error.

use crate::{Error, Result};
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static IN_KERNEL: Cell<bool> = const { Cell::new(false) };
    static LOCATION: RefCell<(String, u32)> = const { RefCell::new((String::new(), 0)) };
}

/// Only a hook learns where a panic happened. This one passes on those that are not a kernel's.
fn install_hook() {
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |info| match info.location() {
        // Without unwinding, nothing else will tell of it.
        Some(at) if IN_KERNEL.get() && cfg!(panic = "unwind") => {
            LOCATION.set((at.file().to_owned(), at.line()))
        }
        _ => previous(info),
    }));
}

/// Runs work-items. While `run` unwinds, it leaves the id of the one that panicked in its argument.
pub(super) fn catch(kernel: &'static str, run: impl FnOnce(&Cell<[usize; 3]>)) -> Result<()> {
    static HOOK: Once = Once::new();
    if !HOOK.is_completed() && !std::thread::panicking() {
        HOOK.call_once(install_hook);
    }
    let (item, outer) = (Cell::new([0; 3]), IN_KERNEL.replace(true));
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| run(&item)));
    IN_KERNEL.set(outer);
    outcome.map_err(|payload| {
        let message = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        let (file, line) = LOCATION.take();
        Error::Fault {
            kernel,
            cause: message.unwrap_or("explicit panic").to_owned(),
            file,
            line,
            item: item.get(),
        }
    })
}

/// Faults as if the kernel had panicked at `at`.
#[cfg(feature = "barriers")]
pub(crate) fn raise(at: &panic::Location<'_>, cause: String) -> ! {
    assert!(IN_KERNEL.get() && cfg!(panic = "unwind"), "{cause}, at {at}");
    LOCATION.set((at.file().to_owned(), at.line()));
    panic::resume_unwind(Box::new(cause))
}
