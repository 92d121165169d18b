//! GPUs, through their vendors' drivers.

mod api;
mod hip;

pub(crate) use hip::Hip;

use crate::backend::{Backend, Direction, Handle, KernelRecord};
use crate::geometry::Geometry;
use crate::{Error, Result};
use api::{Api, Status, text};
use kernarg_abi::Target;
use kernarg_device::Segment;
use std::alloc::Layout;
use std::collections::HashMap;
use std::ffi::{CString, c_int, c_uint, c_void};
use std::ptr::{self, NonNull};
use std::sync::{Arc, Mutex, PoisonError};

/// A stream that does not wait for the driver's default one.
const NON_BLOCKING: c_uint = 1;
/// Host memory that every context knows as pinned, and that the device can address.
const PORTABLE_AND_MAPPED: c_uint = 1 | 2;
/// The keys of a launch's options.
const BUFFER_POINTER: usize = 1;
const BUFFER_SIZE: usize = 2;

/// A GPU's architecture.
pub(crate) struct Chip {
    name: String,
    /// The targets whose code it runs, best first.
    runs: Vec<Target>,
}

/// Where the drivers differ.
pub(crate) trait Vendor: Send + Sync + Sized + 'static {
    /// What a thread has current.
    type Context: Copy + Default + PartialEq + Send + Sync;
    /// The key that ends a launch's options.
    const END_OF_OPTIONS: usize;
    /// The flag for host memory that the device does not cache.
    const COHERENT: c_uint;

    fn open() -> Result<(Api, Self)>;
    fn context(&self, api: &Api, device: c_int) -> Result<Self::Context>;
    fn current(&self, context: &mut Self::Context) -> Status;
    fn make_current(&self, context: Self::Context) -> Status;
    fn chip(&self, api: &Api, device: c_int) -> Result<Chip>;
}

struct Gpu<V: Vendor> {
    api: &'static Api,
    vendor: &'static V,
    context: V::Context,
    name: String,
    chip: Chip,
    stream: Handle,
    /// Each kernel's function and fault record, by the address of its code.
    loaded: Mutex<HashMap<usize, (Handle, Handle)>>,
}

/// Loads a vendor's driver, and opens its devices.
pub(crate) fn devices<V: Vendor>() -> Result<Vec<Arc<dyn Backend>>> {
    let (api, vendor) = &*Box::leak(Box::new(V::open()?));
    // SAFETY: neither call has a precondition.
    let count = unsafe {
        api.check("starting the driver", (api.init)(0))?;
        api.get("counting devices", |count| (api.device_count)(count))?
    };
    let open = |device| {
        let (chip, mut name) = (vendor.chip(api, device)?, [0_u8; 256]);
        // SAFETY: the driver writes no more than it is told.
        let status = unsafe { (api.device_name)(name.as_mut_ptr().cast(), 255, device) };
        api.check("reading a device's name", status)?;
        let mut gpu = Gpu {
            api,
            vendor,
            context: vendor.context(api, device)?,
            name: format!("{} ({})", text(&name), chip.name),
            chip,
            stream: Handle::default(),
            loaded: Mutex::default(),
        };
        // SAFETY: it writes one handle.
        gpu.stream =
            gpu.get("creating a stream", |new| unsafe { (api.stream_create)(new, NON_BLOCKING) })?;
        Ok(Arc::new(gpu) as Arc<dyn Backend>)
    };
    (0..count).map(open).collect()
}

impl<V: Vendor> Gpu<V> {
    /// Calls the driver with this device current, and leaves the thread's own as it was.
    #[inline(always)]
    fn call(&self, doing: &'static str, call: impl FnOnce() -> Status) -> Result<()> {
        let mut previous = V::Context::default();
        self.api.check(doing, self.vendor.current(&mut previous))?;
        if previous == self.context {
            return self.api.check(doing, call());
        }
        self.api.check(doing, self.vendor.make_current(self.context))?;
        let (status, restored) = (call(), self.vendor.make_current(previous));
        self.api.check(doing, if status == 0 { restored } else { status })
    }

    fn get<T: Default>(
        &self,
        doing: &'static str,
        call: impl FnOnce(*mut T) -> Status,
    ) -> Result<T> {
        let mut value = T::default();
        self.call(doing, || call(&raw mut value)).map(|()| value)
    }

    fn load(&self, kernel: &KernelRecord) -> Result<(Handle, Handle)> {
        let (api, (built, object)) = (self.api, kernel.object(&self.chip.name, &self.chip.runs)?);
        let symbol = CString::new(built.symbol).unwrap_or_default();
        // SAFETY: the compiler made the object, and its global has room for an address.
        unsafe {
            let module =
                self.get("loading a kernel", |new| (api.module_load)(new, object.as_ptr()))?;
            let function = self.get("finding a kernel", |found| {
                (api.module_function)(found, module, symbol.as_ptr())
            })?;
            if built.faults.is_empty() {
                return Ok((function, Handle::default()));
            }
            let record = self.get("allocating pinned memory", |new| {
                (api.allocate_host)(new, 16, PORTABLE_AND_MAPPED | V::COHERENT)
            })?;
            record.write_bytes(0, 16);
            let global = self.get("finding a kernel's global", |found| {
                (api.module_global)(found, &mut 0, module, c"kernarg.fault".as_ptr())
            })?;
            self.copy((&raw const record).cast(), global, 8, Direction::Upload)?;
            Ok((function, Handle(record.cast())))
        }
    }
}

impl<V: Vendor> Backend for Gpu<V> {
    fn name(&self) -> &str {
        &self.name
    }

    fn allocate(&self, layout: Layout) -> Result<NonNull<u8>> {
        // SAFETY: it writes one address.
        let memory = self
            .get("allocating a buffer", |new| unsafe { (self.api.allocate)(new, layout.size()) })?;
        NonNull::new(memory).ok_or_else(|| Error::Device("the driver gave no memory".into()))
    }

    unsafe fn free(&self, memory: NonNull<u8>, _: Layout) {
        // SAFETY: the caller vouches for the memory.
        let free = || self.call("freeing", || unsafe { (self.api.free)(memory.as_ptr()) });
        let _ = self.synchronize().and_then(|()| free());
    }

    unsafe fn copy(
        &self,
        from: *const u8,
        to: *mut u8,
        bytes: usize,
        way: Direction,
    ) -> Result<()> {
        let copy = match way {
            Direction::Upload => self.api.upload,
            Direction::Download => self.api.download,
        };
        if bytes > 0 {
            // SAFETY: the caller vouches for both ranges.
            self.call("copying", || unsafe { copy(to, from, bytes, self.stream) })?;
        }
        self.synchronize()
    }

    unsafe fn zero(&self, at: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        self.call("zeroing", || unsafe { (self.api.fill)(at, 0, bytes, self.stream) })
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is never destroyed.
        self.call("waiting", || unsafe { (self.api.stream_synchronize)(self.stream) })
    }

    unsafe fn launch(
        &self,
        kernel: &'static KernelRecord,
        segment: &Segment,
        geometry: &Geometry,
    ) -> Result<()> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (kernel.code)().map_or(0, |code| ptr::from_ref(code).addr());
        let (function, record) = match loaded.get(&key) {
            Some(&known) => known,
            None => *loaded.entry(key).or_insert(self.load(kernel)?),
        };
        let size = kernel.layout.size();
        let mut options: [*mut c_void; 5] = [
            ptr::without_provenance_mut(BUFFER_POINTER),
            segment.as_ptr().cast_mut().cast(),
            ptr::without_provenance_mut(BUFFER_SIZE),
            (&raw const size).cast_mut().cast(),
            ptr::without_provenance_mut(V::END_OF_OPTIONS),
        ];
        let [[x, y, z], [width, height, depth]] =
            [geometry.count, geometry.workgroup].map(|sizes| sizes.map(|size| size as c_uint));
        let (memory, options) = (geometry.memory as c_uint, options.as_mut_ptr());
        let (launch, stream, none) = (self.api.launch, self.stream, ptr::null_mut());
        // SAFETY: the caller vouches for the segment and the geometry.
        self.call("launching", || unsafe {
            launch(function, x, y, z, width, height, depth, memory, stream, none, options)
        })?;
        if record.0.is_null() {
            return Ok(());
        }
        self.synchronize()?;
        // SAFETY: the record has four words, and the lock keeps other launches from it.
        match unsafe { record.0.cast::<[u32; 4]>().replace([0; 4]) } {
            [0, ..] => Ok(()),
            record => Err(kernel.fault(record)),
        }
    }
}
