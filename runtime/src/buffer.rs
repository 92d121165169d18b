//! Memory on a device.

use crate::{Device, DeviceSlice, Error, Plain, Result};
use kernarg_device::RawSlice;
use std::alloc::Layout;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;

/// What [`RawSlice::owner`] points to.
#[derive(Debug)]
pub(crate) struct Allocation {
    pub device: Device,
    layout: Layout,
}

/// Elements in a device's memory. It dereferences to a [`DeviceSlice`], which `launch` takes.
#[derive(Debug)]
pub struct Buffer<T> {
    raw: RawSlice,
    allocation: Arc<Allocation>,
    elements: PhantomData<fn(T) -> T>,
}

impl<T: Plain> Buffer<T> {
    pub(crate) fn upload(device: &Device, values: &[T]) -> Result<Self> {
        const {
            assert!(
                !std::mem::needs_drop::<T>(),
                "a buffer copies its elements, so they cannot implement `Drop`"
            )
        };
        let layout =
            Layout::array::<T>(values.len()).map_err(|error| Error::Device(error.to_string()))?;
        let address = if layout.size() == 0 {
            NonNull::<T>::dangling().cast()
        } else {
            device.0.allocate(layout)?
        };
        let allocation = Arc::new(Allocation { device: device.clone(), layout });
        let raw =
            RawSlice { address, len: values.len(), owner: NonNull::from(&*allocation).cast() };
        let buffer = Self { raw, allocation, elements: PhantomData };
        // SAFETY: the new memory has the size of `values`.
        unsafe { device.0.copy(values.as_ptr().cast(), address.as_ptr(), layout.size())? };
        Ok(buffer)
    }

    /// Waits for the launches that use the buffer, and copies it to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let (Allocation { device, layout }, mut values) =
            (&*self.allocation, Vec::<T>::with_capacity(self.len()));
        // SAFETY: the vector has room for the buffer's elements, which are initialised.
        unsafe {
            device.0.copy(self.raw.address.as_ptr(), values.as_mut_ptr().cast(), layout.size())?;
            values.set_len(self.len());
        }
        Ok(values)
    }
}

impl<T> Deref for Buffer<T> {
    type Target = DeviceSlice<T>;

    #[inline(always)]
    fn deref(&self) -> &DeviceSlice<T> {
        // SAFETY: the buffer owns these elements.
        unsafe { DeviceSlice::from_raw(&self.raw) }
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut DeviceSlice<T> {
        // SAFETY: the buffer owns these elements.
        unsafe { DeviceSlice::from_raw_mut(&mut self.raw) }
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        let Allocation { device, layout } = &*self.allocation;
        if layout.size() > 0 {
            // SAFETY: this is the memory that `upload` allocated.
            unsafe { device.0.free(self.raw.address, *layout) }
        }
    }
}
