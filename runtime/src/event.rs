//! A point in a stream.

use crate::backend::{Command, Handle, Object};
use crate::order::{Hardware, Ticket};
use crate::{Error, Result, Stream};
use std::fmt;
use std::time::Duration;

/// The moment at which a stream has run all that it held when [`Stream::event`] was called.
pub struct Event {
    hardware: &'static Hardware,
    handle: Handle,
}

impl Stream {
    /// Marks the end of what the stream holds now.
    pub fn event(&self) -> Result<Event> {
        let (hardware, stream) = (self.hardware(), self.queue().handle()?);
        // SAFETY: the stream is this device's, and is borrowed.
        Ok(Event { hardware, handle: unsafe { hardware.backend.mark(stream)? } })
    }

    /// Makes later work on this stream wait for `event`. For another device's, the host waits.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        if event.hardware != self.hardware() {
            return event.synchronize();
        }
        let stream = Ticket::get(self.queue())?.stream;
        // SAFETY: both are this device's, and are borrowed.
        unsafe { event.hardware.backend.submit(stream, Command::WaitFor { event: event.handle }) }
    }
}

impl Event {
    /// Waits for it. Returns a fault of this thread's launches, if there was one.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the handle lasts as long as `self`.
        unsafe { self.hardware.backend.wait(Object::Event, self.handle)? };
        self.hardware.own_faults()
    }

    /// Whether it is in the past. This does not wait.
    pub fn has_happened(&self) -> Result<bool> {
        // SAFETY: the handle lasts as long as `self`.
        unsafe { self.hardware.backend.has_happened(self.handle) }
    }

    /// Waits for both events, and gives the time between them by the device's clock. It is zero
    /// if `start` is the later.
    pub fn since(&self, start: &Event) -> Result<Duration> {
        if start.hardware != self.hardware {
            return Err(Error::Device("the two events are on different devices".into()));
        }
        start.synchronize()?;
        self.synchronize()?;
        // SAFETY: both are this device's, and have happened.
        unsafe { self.hardware.backend.elapsed(start.handle, self.handle) }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: nothing else has the handle.
        unsafe { self.hardware.backend.destroy(Object::Event, self.handle) }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").finish_non_exhaustive()
    }
}
