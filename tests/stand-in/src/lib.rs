//! One library that stands in for both `libamdhip64` and `libcuda`.
//!
//! It is stricter than either. A stream runs nothing until something waits for it, so a missing
//! wait gives a wrong result every time. New memory holds junk. What a real driver would leave
//! undefined, such as freeing memory that a queued command uses, ends the process.
//!
//! It cannot run machine code. A test teaches it what a kernel does with the argument bytes, which
//! it copies by the code object's own metadata.

mod calls;
pub mod codes;
mod devices;
mod memory;
mod modules;
mod streams;

pub use calls::{Kind, SIGNATURES, Signature};
pub use modules::Dispatch;

use codes::Status;
use libloading::Library;
use std::collections::{BTreeMap, HashMap};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

/// Whose name a call came by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Vendor {
    Hip,
    Cuda,
}

/// What a kernel does.
pub type Behaviour = Arc<dyn Fn(&Dispatch) + Send + Sync>;

/// All that the stand-in knows. A call has the name that [`SIGNATURES`] gives it.
#[derive(Default)]
pub struct Driver {
    /// What each kernel does, by its symbol. Any other does nothing.
    pub kernels: HashMap<String, Behaviour>,
    /// The code with which a call fails the next time.
    pub failures: HashMap<&'static str, Status>,
    /// The code with which every call that needs a device fails.
    pub lost: Option<Status>,
    /// How often each call was made.
    pub calls: BTreeMap<&'static str, usize>,
    blocks: BTreeMap<usize, memory::Block>,
    objects: HashMap<usize, streams::Object>,
    last_handle: usize,
}

impl Driver {
    /// How many allocations, streams, events, graphs, modules and functions there are.
    pub fn live(&self) -> usize {
        self.blocks.len() + self.objects.len()
    }
}

static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(Mutex::default);
static IDLE: AtomicBool = AtomicBool::new(false);

#[unsafe(no_mangle)]
fn stand_in_state() -> (&'static Mutex<Driver>, &'static AtomicBool) {
    (&DRIVER, &IDLE)
}

/// The library, which cargo builds into the folder of the test programs.
pub fn path() -> PathBuf {
    let program = std::env::current_exe().expect("a program has a path");
    program.with_file_name(format!("{DLL_PREFIX}kernarg_stand_in{DLL_SUFFIX}"))
}

/// One of the loaded library's functions.
///
/// # Safety
///
/// `F` is its type.
pub unsafe fn function<F: Copy>(name: &str) -> F {
    // SAFETY: the library has no initialisers.
    static LIBRARY: LazyLock<Library> = LazyLock::new(|| unsafe { Library::new(path()) }.unwrap());
    // SAFETY: the caller vouches for the type, and the library is never unloaded.
    *unsafe { LIBRARY.get(name) }.unwrap()
}

/// A test links a copy of this crate, whose statics are not those of the loaded library.
fn loaded_state() -> (&'static Mutex<Driver>, &'static AtomicBool) {
    // SAFETY: one run of rustc made both copies, so their types agree.
    unsafe { function::<fn() -> _>("stand_in_state")() }
}

/// The loaded library's state. Its calls wait while this is held.
pub fn driver() -> MutexGuard<'static, Driver> {
    loaded_state().0.lock().unwrap()
}

/// While this is set, a launch and the calls around it return at once.
pub fn do_nothing(idle: bool) {
    loaded_state().1.store(idle, Ordering::Relaxed);
}
