//! Finds out whether a target has an instruction, by generating code for it alone.
//!
//! LLVM has no way to ask. It meets an instruction that it cannot select with a fatal error, so the
//! trial runs on a thread that can be left behind.

use crate::llvm::{Context, on_fatal_error};
use crate::{Doing, Result, amd, nvidia};
use kernarg_abi::{Entry, Family, Target};
use std::collections::BTreeSet;
use std::sync::{Mutex, mpsc};
use std::thread;

/// The name of the function that holds the instruction.
pub(crate) const SUBJECT: &str = "kernarg.subject";

/// `definition` defines [`SUBJECT`], and `header` is its type, name and parameters.
pub(crate) fn run(definition: &str, header: &str, entry: &Entry) -> Result<()> {
    static PASSED: Mutex<BTreeSet<(Target, usize, String)>> = Mutex::new(BTreeSet::new());
    let passed = || PASSED.lock().expect("nothing panics with the lock");
    let key = (entry.target, entry.wave_size(), definition.to_owned());
    if passed().contains(&key) {
        return Ok(());
    }
    let (entry, definition, header) = (*entry, definition.to_owned(), header.to_owned());
    let (sender, verdict) = mpsc::channel();
    let trial = move || {
        let fatal = sender.clone();
        on_fatal_error(Box::new(move |problem| _ = fatal.send(Err(problem))));
        sender.send(generate(&definition, &header, &entry))
    };
    thread::Builder::new().spawn(trial).doing("starting a thread")?;
    verdict.recv().doing("trying an instruction")??;
    passed().insert(key);
    Ok(())
}

fn generate(definition: &str, header: &str, entry: &Entry) -> Result<()> {
    let family = entry.target.family();
    let (machine, convention) = match family {
        Family::Amd => (amd::machine(entry)?, "amdgpu_kernel"),
        Family::Nvidia => (nvidia::machine(entry.target)?, "ptx_kernel"),
        Family::Spirv => return Err("it has no intrinsics or assembly".into()),
    };
    // A kernel's parameters are the same in every lane, so any register can hold them.
    let (result, params) = header.split_once(&format!(" @{SUBJECT}")).unwrap_or_default();
    let steps = match result {
        "void" => format!("call {header}"),
        _ => {
            format!("%value = call {header}\nstore volatile {result} %value, ptr addrspace(1) @out")
        }
    };
    let context = Context::new();
    let module = context.parse_text(&format!(
        "{definition}@out = external addrspace(1) global i8
        define {convention} void @trial{params} convergent {{\n{steps}\nret void\n}}"
    ))?;
    machine.adopt(&module);
    module.function(SUBJECT).ok_or("it is missing")?.set_linkage(crate::llvm::Linkage::Internal);
    module.run_passes("always-inline,globaldce", Some(&machine))?;
    match family {
        Family::Amd => machine.emit_object(&module).map(drop),
        _ => machine.emit_assembly(&module).map(drop),
    }
}
