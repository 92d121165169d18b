//! What a kind of device implements.

use crate::Result;
use crate::code::Code;
use crate::cpu;
use crate::geometry::Geometry;
use kernarg_abi::Layout;
use kernarg_device::Segment;
use std::alloc;
use std::ptr::NonNull;

/// What the back ends need of a kernel's type.
#[derive(Debug)]
pub(crate) struct KernelRecord {
    pub layout: &'static Layout<'static>,
    pub code: fn() -> Option<&'static Code>,
    /// The type's name, for the line that would instantiate it.
    pub type_name: fn() -> &'static str,
    pub on_cpu: cpu::Entry,
}

pub(crate) trait Backend: Send + Sync {
    fn name(&self) -> &str;

    /// Uninitialised memory of a size above zero.
    fn allocate(&self, layout: alloc::Layout) -> Result<NonNull<u8>>;

    /// # Safety
    ///
    /// `allocate` gave this memory for this layout, and nothing uses it again.
    unsafe fn free(&self, memory: NonNull<u8>, layout: alloc::Layout);

    /// Copies within or between the host's and this device's memory, after all earlier launches.
    ///
    /// # Safety
    ///
    /// Both ranges are valid, and do not overlap.
    unsafe fn copy(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()>;

    /// # Safety
    ///
    /// `segment` and `geometry` are the kernel's, with buffers of this device and at least one
    /// workgroup.
    unsafe fn launch(
        &self,
        kernel: &'static KernelRecord,
        segment: &Segment,
        geometry: &Geometry,
    ) -> Result<()>;
}
