//! Memory on a device.

use crate::backend::Direction;
use crate::{Device, DeviceSlice, Error, Plain, RangeError, Result};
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
    /// # Safety
    ///
    /// The caller initialises the elements.
    pub(crate) unsafe fn uninit(device: &Device, len: usize) -> Result<Self> {
        const {
            assert!(
                !std::mem::needs_drop::<T>(),
                "a buffer copies its elements, so they cannot implement `Drop`"
            )
        };
        let layout = Layout::array::<T>(len).map_err(|error| Error::Device(error.to_string()))?;
        let address = if layout.size() == 0 {
            NonNull::<T>::dangling().cast()
        } else {
            device.0.allocate(layout)?
        };
        let allocation = Arc::new(Allocation { device: device.clone(), layout });
        let raw = RawSlice { address, len, owner: NonNull::from(&*allocation).cast() };
        Ok(Self { raw, allocation, elements: PhantomData })
    }

    /// Overwrites the elements with as many `values`.
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        if values.len() != self.len() {
            return Err(RangeError::Unequal { from: values.len(), to: self.len() }.into());
        }
        let (from, to) = (values.as_ptr().cast(), self.raw.address.as_ptr());
        // SAFETY: both have this size, and the buffer is borrowed exclusively.
        unsafe { self.allocation.device.0.copy(from, to, size_of_val(values), Direction::Upload) }
    }

    /// Waits for the launches that use the buffer, and copies it to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let (Allocation { device, layout }, mut values) =
            (&*self.allocation, Vec::<T>::with_capacity(self.len()));
        // SAFETY: the vector has room for the buffer's elements, which are initialised.
        unsafe {
            device.0.copy(
                self.raw.address.as_ptr(),
                values.as_mut_ptr().cast(),
                layout.size(),
                Direction::Download,
            )?;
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
            // SAFETY: this is the memory that `uninit` allocated.
            unsafe { device.0.free(self.raw.address, *layout) }
        }
    }
}
