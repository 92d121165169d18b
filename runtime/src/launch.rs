//! What `k::launch` calls.

use crate::backend::KernelRecord;
use crate::buffer::Allocation;
use crate::code::Launch;
use crate::geometry::{Geometry, Refusal};
use crate::{Device, Error, Grid, Result, cpu};
use kernarg_abi::{Layout, check};
use kernarg_device::{Packer, Planned, RawSlice, Segment};
use std::sync::Arc;

/// Packs, checks and launches. Once this is inlined, every offset is a constant.
///
/// # Safety
///
/// `pack` packs each of the kernel's arguments in turn.
#[inline(always)]
pub unsafe fn launch<K: Launch>(
    device: &Device,
    grid: Grid,
    pack: impl FnOnce(&mut Packer<'_>),
) -> Result<()> {
    let kernel = const {
        check::all(Planned::<K>::LAYOUT, K::TARGETS);
        &KernelRecord {
            layout: Planned::<K>::LAYOUT,
            code: K::code,
            type_name: std::any::type_name::<K>,
            on_cpu: cpu::entry::<K>,
        }
    };
    let mut segment = Segment::uninit();
    let mut admit = |buffer: RawSlice, _| {
        // SAFETY: the slice is borrowed from its buffer, which keeps the allocation alive.
        Arc::ptr_eq(&unsafe { buffer.owner.cast::<Allocation>().as_ref() }.device.0, &device.0)
    };
    let mut packer = Packer::new(kernel.layout, &mut segment, &mut admit);
    pack(&mut packer);
    match Geometry::settle(kernel.layout, grid, &mut packer) {
        Err(refusal) => Err(refused(kernel.layout, refusal)),
        Ok(geometry) if geometry.workgroups() == 0 => Ok(()),
        // SAFETY: all of it has just been checked.
        Ok(geometry) => unsafe { device.0.launch(kernel, &segment, &geometry) },
    }
}

#[cold]
fn refused(layout: &Layout<'static>, refusal: Refusal) -> Error {
    Error::Launch { kernel: layout.signature.name, cause: refusal.explain(layout) }
}
