//! What a kind of device implements.

use crate::code::{Built, Code};
use crate::cpu;
use crate::geometry::Geometry;
use crate::{Error, Result};
use kernarg_abi::{Layout, Target};
use kernarg_device::Segment;
use std::alloc;
use std::ffi::c_void;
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

impl KernelRecord {
    #[cold]
    pub fn refuse(&self, cause: String) -> Error {
        Error::Launch { kernel: self.layout.signature.name, cause }
    }

    /// Its code for the first of `targets` that was built. `chip` runs any of them.
    pub fn object(&self, chip: &str, targets: &[Target]) -> Result<(Built, &'static [u8])> {
        let code = (self.code)().ok_or_else(|| {
            self.refuse(format!(
                "no GPU code was built for this instance: add `kernarg::instantiate!({});`",
                without_paths((self.type_name)())
            ))
        })?;
        let built = code.0.map_err(|why| self.refuse(format!("it has no GPU code: {why}")))?;
        let object = targets.iter().find_map(|&target| code.object(target)).ok_or_else(|| {
            let names: Vec<_> = built.objects.iter().map(|(target, _)| target.name()).collect();
            let others = if names.is_empty() { "the CPU".into() } else { names.join(", ") };
            self.refuse(match targets.first() {
                Some(best) => format!(
                    "nothing was built for {chip}, only for {others}: add `{best}` to \
                     KERNARG_TARGETS, or to `targets` in [package.metadata.kernarg]"
                ),
                None => format!("nothing was built for {chip}, which is not a supported target"),
            })
        })?;
        Ok((built, object))
    }

    /// Explains a fault record: the site's number, and the work-item's global id.
    pub fn fault(&self, [site, x, y, z]: [u32; 4]) -> Error {
        let sites = (self.code)().and_then(|code| code.0.ok()).map_or(&[][..], |code| code.faults);
        let site = sites.get((site as usize).wrapping_sub(1));
        Error::Fault {
            kernel: self.layout.signature.name,
            cause: site.map_or("its fault record was overwritten", |site| site.cause).into(),
            file: site.map_or("", |site| site.file).into(),
            line: site.map_or(0, |site| site.line),
            item: [x, y, z].map(|id| id as usize),
        }
    }
}

/// `a::k<b::T>` as `k<T>`, which is how the user's own module spells it.
fn without_paths(name: &str) -> String {
    let paths = name.split_inclusive(|c: char| !(c.is_alphanumeric() || "_:{}".contains(c)));
    paths.filter_map(|path| path.rsplit("::").next()).collect()
}

/// A driver's name for a stream, an event, a function or the like.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Handle(pub *mut c_void);

// SAFETY: drivers take their handles from any thread.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

/// Between which memories a copy goes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Direction {
    Upload,
    Download,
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
    unsafe fn copy(&self, from: *const u8, to: *mut u8, bytes: usize, way: Direction)
    -> Result<()>;

    /// # Safety
    ///
    /// The range is in this device's memory, and is not empty.
    unsafe fn zero(&self, at: *mut u8, bytes: usize) -> Result<()>;

    /// Waits for all earlier launches.
    fn synchronize(&self) -> Result<()>;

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
