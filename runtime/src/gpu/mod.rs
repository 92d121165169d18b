//! GPUs, through their vendors' drivers.

mod api;
mod commands;
mod cuda;
mod hip;
mod vendor;

pub(crate) use cuda::Cuda;
pub(crate) use hip::Hip;

use crate::backend::Backend;
use crate::discover::{Found, Lack};
use crate::{Info, Result};
use api::{Api, Status, text};
use std::ffi::c_int;
use std::fmt::Display;
use std::sync::OnceLock;
use vendor::Vendor;

/// How a driver says that there is no GPU: it is the toolkit's stub, or has no device, or no
/// valid one.
const NO_GPU: [Status; 3] = [34, 100, 101];

struct Gpu<V: Vendor> {
    api: &'static Api,
    vendor: &'static V,
    device: c_int,
    /// Made at the first use, since it takes memory on the device.
    context: OnceLock<V::Context>,
    info: Info,
}

/// Loads a vendor's driver, and lists its devices.
pub(crate) fn devices<V: Vendor>() -> Found {
    let (api, vendor) = &*Box::leak(Box::new(V::open()?));
    // SAFETY: the flags must be zero.
    let status = unsafe { (api.init)(0) };
    let lack = if NO_GPU.contains(&status) { Lack::Absent } else { Lack::Broken };
    api.check("starting the driver", status).map_err(lack)?;
    // SAFETY: it writes one integer.
    let count = api.get("counting devices", |count| unsafe { (api.device_count)(count) })?;
    (0..count)
        .map(|number| Ok(Box::new(Gpu::new(api, vendor, number)?) as Box<dyn Backend>))
        .collect()
}

impl<V: Vendor> Gpu<V> {
    fn new(api: &'static Api, vendor: &'static V, number: c_int) -> Result<Self> {
        let (doing, mut name) = ("describing a device", [0_u8; 256]);
        // SAFETY: each call writes one value, or no more bytes than it is told.
        let (device, memory) = unsafe {
            let device = api.get(doing, |device| (api.device)(device, number))?;
            api.check(doing, (api.device_name)(name.as_mut_ptr().cast(), 255, device))?;
            (device, api.get(doing, |bytes| (api.device_memory)(bytes, device))?)
        };
        let (chip, targets) = vendor.chip(api, device)?;
        let info = Info {
            backend: V::NAME,
            number: number as usize,
            name: text(&name),
            chip,
            is_gpu: true,
            targets,
            memory: Some(memory),
            compute_units: api.attribute(V::ATTRIBUTES.compute_units, device)?,
            wave_size: api.attribute(V::ATTRIBUTES.wave_size, device)?,
            max_workgroup: api.attribute(V::ATTRIBUTES.max_workgroup, device)?,
            max_workgroup_memory: api.attribute(V::ATTRIBUTES.max_workgroup_memory, device)?,
        };
        Ok(Self { api, vendor, device, context: OnceLock::new(), info })
    }

    #[cold]
    fn start(&self) -> Result<V::Context> {
        let context = self.vendor.context(self.api, self.device)?;
        Ok(*self.context.get_or_init(|| context))
    }

    /// Calls the driver with this device current, and leaves the thread's own as it was.
    #[inline(always)]
    fn call(&self, doing: impl Display, call: impl FnOnce() -> Status) -> Result<()> {
        let ours = match self.context.get() {
            Some(&context) => context,
            None => self.start()?,
        };
        let mut theirs = V::Context::default();
        let mut status = self.vendor.current(&mut theirs);
        let switches = theirs != ours;
        if status == 0 && switches {
            status = self.vendor.make_current(ours);
        }
        if status == 0 {
            status = call();
            if switches {
                // The command is queued whatever this says, so it must not look refused.
                self.vendor.make_current(theirs);
            }
        }
        self.api.check(doing, status)
    }

    /// What `call` writes through its argument.
    fn get<T: Default>(
        &self,
        doing: impl Display,
        call: impl FnOnce(*mut T) -> Status,
    ) -> Result<T> {
        let mut value = T::default();
        self.call(doing, || call(&raw mut value)).map(|()| value)
    }
}
