//! What `k::launch` calls.

use crate::geometry::Refusal;
use crate::order::Admission;
use crate::record::KernelRecord;
use crate::{Error, Grid, Result, Stream};
use kernarg_device::{Packer, Segment};

/// Packs, checks and launches. Once this is inlined, every offset is a constant.
///
/// # Safety
///
/// `pack` packs each of the kernel's arguments in turn.
#[inline(always)]
pub unsafe fn launch(
    kernel: &'static KernelRecord,
    stream: &Stream,
    grid: Grid,
    pack: impl FnOnce(&mut Packer<'_>),
) -> Result<()> {
    let hardware = stream.hardware();
    let (mut segment, mut admission) = (Segment::uninit(), Admission::new(stream.queue())?);
    // SAFETY: each slice is borrowed from its buffer.
    let mut admit = |slice, access| unsafe { admission.admit(slice, access) };
    let mut packer = Packer::new(kernel.layout, &mut segment, &mut admit);
    pack(&mut packer);
    let geometry = kernel.settle(grid, &mut packer);
    admission.verdict()?;
    let geometry = geometry.map_err(|refusal| refused(kernel, refusal))?;
    if geometry.workgroups() == 0 {
        return Ok(());
    }
    let (stream, function) = (admission.ticket.stream, hardware.function(kernel)?);
    // SAFETY: all of it has just been checked.
    unsafe {
        hardware
            .backend
            .launch(stream, function, kernel, &segment, &geometry)
            .map(|()| admission.queued())
    }
}

#[cold]
pub(crate) fn refused(kernel: &KernelRecord, refusal: Refusal) -> Error {
    kernel.refuse(refusal.explain(kernel.layout))
}
