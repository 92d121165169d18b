//! Runs kernels on the host's own cores.

mod entry;
mod fault;
mod pool;

pub(crate) use entry::{Entry, entry};

use crate::backend::{Backend, Direction, KernelRecord};
use crate::geometry::Geometry;
use crate::{Error, Result};
use entry::Task;
use kernarg_device::Segment;
use pool::Pool;
use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// Vectors then never straddle a cache line.
const MIN_ALIGN: usize = 64;
/// More even out uneven workgroups, and fewer cost less to hand out.
const RUNS_PER_THREAD: usize = 16;

pub(crate) struct Cpu {
    name: String,
    pool: Pool,
    launches: AtomicU64,
}

impl Cpu {
    pub fn new() -> Self {
        let pool = Pool::new();
        let name = format!("CPU ({} threads, {})", pool.threads(), entry::Isa::best().name());
        Self { name, pool, launches: AtomicU64::new(0) }
    }
}

fn aligned(layout: Layout) -> Layout {
    layout.align_to(MIN_ALIGN).unwrap_or(layout)
}

impl Backend for Cpu {
    fn name(&self) -> &str {
        &self.name
    }

    fn allocate(&self, layout: Layout) -> Result<NonNull<u8>> {
        // SAFETY: the size is above zero.
        let memory = NonNull::new(unsafe { alloc::alloc(aligned(layout)) });
        memory.ok_or_else(|| {
            Error::Device(format!("the host has no memory for a buffer of {} bytes", layout.size()))
        })
    }

    unsafe fn free(&self, memory: NonNull<u8>, layout: Layout) {
        // SAFETY: `allocate` used the same layout.
        unsafe { alloc::dealloc(memory.as_ptr(), aligned(layout)) }
    }

    unsafe fn copy(&self, from: *const u8, to: *mut u8, bytes: usize, _: Direction) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        unsafe { to.copy_from_nonoverlapping(from, bytes) };
        Ok(())
    }

    unsafe fn zero(&self, at: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        unsafe { at.write_bytes(0, bytes) };
        Ok(())
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    unsafe fn launch(
        &self,
        kernel: &'static KernelRecord,
        segment: &Segment,
        geometry: &Geometry,
    ) -> Result<()> {
        let (task, total) =
            (Task { geometry, id: self.launches.fetch_add(1, Relaxed) }, geometry.workgroups());
        let run_length = total.div_ceil(self.pool.threads() * RUNS_PER_THREAD);
        let (next, failure) = (AtomicUsize::new(0), OnceLock::new());
        let work = || {
            let runs = std::iter::repeat_with(|| next.fetch_add(run_length, Relaxed))
                .take_while(|&start| start < total);
            let outcome = fault::catch(kernel.layout.signature.name, |at| {
                // SAFETY: the caller vouches for the segment, and no two runs share a workgroup.
                runs.for_each(|start| unsafe {
                    (kernel.on_cpu)(segment, &task, start..total.min(start + run_length), at)
                });
            });
            if let Err(error) = outcome {
                next.fetch_max(total, Relaxed);
                failure.get_or_init(|| error);
            }
        };
        if total == 1 {
            work()
        } else {
            self.pool.run(&work)
        }
        failure.into_inner().map_or(Ok(()), Err)
    }
}
