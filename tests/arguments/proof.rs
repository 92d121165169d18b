//! The checker's verdict on the machine code of every target that was built.

use crate::{Built, all_kernels, support};
use half::f16;
use kernarg::prelude::*;
use kernarg_checker::{Kernel, Stored, Value};
use std::mem::offset_of;

kernels!(ranked, declared, unpreloaded, lazy);

/// The checker's reading of each code object, unless the test is skipped.
fn read<'a>(kernels: impl Iterator<Item = &'a Built>) -> Option<Vec<(&'a Built, Target, Kernel)>> {
    let objdump = support::tool("llvm-objdump-22")?;
    let (owners, objects): (Vec<_>, Vec<_>) = kernels
        .flat_map(|built| Target::AMD.iter().map(move |&target| (built, target)))
        .filter_map(|(built, target)| Some(((built, target), (built.code_object)(target)?)))
        .unzip();
    if objects.is_empty() {
        support::skip("an AMD chip among the targets");
        return None;
    }
    let found = kernarg_checker::read_all(&objdump, &objects).unwrap();
    let paired = owners.into_iter().zip(found).map(|((built, target), mut kernels)| {
        (built, target, kernels.remove(0).compiler_loads_from(built.layout.frame.lazy_end.0))
    });
    Some(paired.collect())
}

#[test]
fn no_kernel_breaks_a_rule() {
    let Some(kernels) = read(all_kernels()) else { return };
    let faults = kernels.iter().filter_map(|(built, target, kernel)| {
        Some(format!("{} on {target}: {}\n", built.name, kernel.check().err()?))
    });
    let faults: String = faults.collect();
    assert!(faults.is_empty(), "{faults}");
}

#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Small {
    pub byte: u8,
    pub flag: bool,
    pub half: f16,
    pub word: u32,
}

type Long = (u64, u64, u64, u64, u64, u64, u64, u64);

/// What a probe stores: its arguments' leaves, as declared.
#[repr(C)]
struct Seen {
    first: u64,
    small: Small,
    wide: u128,
    long: [[u64; 8]; 2],
    last: i16,
}

macro_rules! probes {
    ($($name:ident($($options:tt)*) $(#[$hint:meta])?;)*) => {$(
        #[kernel($($options)*)]
        unsafe fn $name(first: u64, small: Small, $(#[$hint])? wide: u128, long: (Long, Long), last: i16, out: *mut Seen) {
            let long = [long.0.into(), long.1.into()];
            // SAFETY: it is never launched.
            unsafe { out.write(Seen { first, small, wide, long, last }) }
        }
    )*};
}

probes! {
    ranked();
    declared(layout = "c");
    unpreloaded(preload = false);
    lazy(workgroup = dynamic) #[lazy];
}

#[test]
fn probes_store_the_bytes_that_the_host_packs() {
    let Some(kernels) = read(KERNELS.iter()) else { return };
    let small = [0, 1, 2, 4].map(|field| offset_of!(Seen, small) + field);
    let long = (0..16).map(|index| offset_of!(Seen, long) + 8 * index);
    let offsets =
        [offset_of!(Seen, first)].into_iter().chain(small).chain([offset_of!(Seen, wide)]);
    let offsets: Vec<_> = offsets.chain(long).chain([offset_of!(Seen, last)]).collect();
    for (built, target, kernel) in kernels {
        let slots = (0..5).flat_map(|param| built.layout.slots_of(param));
        let stored = |(slot, &offset): (&kernarg::abi::Slot, _)| {
            let value = match slot.leaf {
                kernarg::abi::Leaf::Bool => {
                    Value::bit(slot.offset.0, slot.bit.unwrap_or(0)).zero_extended(8)
                }
                _ => Value::bytes(slot.offset.0, slot.size),
            };
            Stored { offset, value }
        };
        let mut claims: Vec<_> = slots.zip(&offsets).map(stored).collect();
        let out = built.layout.param("out")[0].offset.0;
        if let Err(faults) = kernel.prove_stores(out, &claims) {
            panic!("{} on {target}: {faults}", built.name);
        }
        claims[0].offset = offset_of!(Seen, wide);
        assert!(kernel.prove_stores(out, &claims).is_err(), "a false claim was proved");
    }
}
