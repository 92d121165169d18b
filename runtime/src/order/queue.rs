//! A driver's stream, which buffers may need to wait for after its owner has gone.

use super::{Hardware, next_number};
use crate::backend::{Command, Handle, Object};
use crate::{Error, Result};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

#[derive(Clone, Copy)]
enum State {
    /// Making the first stream starts the device, which listing devices should not do.
    Unmade,
    Own(Handle),
    /// Another library's.
    Lent(Handle),
    /// The library has it back, and this event follows our last command.
    Returned(Handle),
    Drained,
}

pub(crate) struct Queue {
    pub hardware: &'static Hardware,
    pub(super) id: u64,
    /// Readers keep the handle from being destroyed or given back.
    state: RwLock<State>,
}

impl Queue {
    pub fn new(hardware: &'static Hardware, lent: Option<Handle>) -> Arc<Self> {
        let state = RwLock::new(lent.map_or(State::Unmade, State::Lent));
        Arc::new(Self { hardware, id: next_number(), state })
    }

    fn read(&self) -> RwLockReadGuard<'_, State> {
        self.state.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, State> {
        self.state.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// For the stream's owner. It is valid until `retire`.
    pub fn handle(&self) -> Result<Handle> {
        if let State::Own(stream) | State::Lent(stream) = *self.read() {
            return Ok(stream);
        }
        let mut state = self.write();
        if let State::Own(stream) = *state {
            return Ok(stream);
        }
        self.hardware.backend.create_stream().inspect(|&stream| *state = State::Own(stream))
    }

    /// Fails if the stream is being captured: a wait would then spoil the capture.
    pub fn expect_running(&self, stream: Handle) -> Result<()> {
        // SAFETY: each caller keeps the stream from being retired.
        if unsafe { self.hardware.backend.is_capturing(stream)? } {
            return Err(Error::Device("cannot wait for a stream that is being captured".into()));
        }
        Ok(())
    }

    /// Blocks until all that it holds has run.
    pub fn wait(&self) -> Result<()> {
        let state = self.read();
        let (object, handle) = match *state {
            State::Unmade | State::Drained => return Ok(()),
            State::Returned(event) => (Object::Event, event),
            State::Own(stream) | State::Lent(stream) => {
                self.expect_running(stream)?;
                (Object::Stream, stream)
            }
        };
        // SAFETY: the guard keeps the handle.
        unsafe { self.hardware.backend.wait(object, handle) }
    }

    /// Makes `follower` run nothing new until all that this holds has run.
    ///
    /// # Safety
    ///
    /// `follower` is a stream of the same device.
    pub(super) unsafe fn lead(&self, follower: Handle) -> Result<()> {
        let (state, backend) = (self.read(), &self.hardware.backend);
        // SAFETY: the guard keeps the handle, and an event may go while a stream waits for it.
        unsafe {
            match *state {
                State::Unmade | State::Drained => Ok(()),
                State::Returned(event) => backend.submit(follower, Command::WaitFor { event }),
                State::Own(stream) | State::Lent(stream) if stream == follower => Ok(()),
                State::Own(stream) | State::Lent(stream) => {
                    self.expect_running(stream)?;
                    let event = backend.mark(stream)?;
                    let ordered = backend.submit(follower, Command::WaitFor { event });
                    backend.destroy(Object::Event, event);
                    ordered
                }
            }
        }
    }

    pub(super) fn is_retired(&self) -> bool {
        matches!(*self.read(), State::Returned(_) | State::Drained)
    }

    /// Whether it is retired, and has run everything.
    pub(super) fn is_drained(&self) -> bool {
        match *self.read() {
            // SAFETY: the event lasts as long as the queue.
            State::Returned(event) => unsafe {
                self.hardware.backend.has_happened(event).unwrap_or(false)
            },
            state => matches!(state, State::Drained),
        }
    }

    /// Lets go of the stream. A lent one is not waited for, so that it can be wrapped for one call.
    pub fn retire(self: &Arc<Self>) {
        let (mut state, backend) = (self.write(), &self.hardware.backend);
        // SAFETY: the stream is still valid, and nothing uses it after this. A wait fails only if
        // the device is lost, and then nothing runs.
        *state = unsafe {
            match *state {
                State::Own(stream) => {
                    let _ = backend.wait(Object::Stream, stream);
                    backend.destroy(Object::Stream, stream);
                    State::Drained
                }
                State::Lent(stream)
                    if Arc::strong_count(self) > 1 && self.expect_running(stream).is_ok() =>
                {
                    backend.mark(stream).map(State::Returned).unwrap_or_else(|_| {
                        let _ = backend.wait(Object::Stream, stream);
                        State::Drained
                    })
                }
                _ => State::Drained,
            }
        };
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if let State::Returned(event) = *self.read() {
            // SAFETY: nothing else has the event.
            unsafe { self.hardware.backend.destroy(Object::Event, event) }
        }
    }
}
