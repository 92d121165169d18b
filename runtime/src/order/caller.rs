//! One thread's dealings with one device: its kernels, its open batches and its faults.

use super::{Hardware, Mailbox, Queue, batch, lock, next_number};
use crate::backend::Handle;
use crate::record::KernelRecord;
use crate::{Error, Result};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

/// A fault that some thread has heard of is forgotten after this many more.
const REMEMBERED_FAULTS: usize = 256;

/// It passes to another thread when its own has ended and its batches are closed.
pub(crate) struct Caller(Mutex<State>);

#[derive(Default)]
pub(super) struct State {
    pub thread: u64,
    /// When the thread ended.
    pub ended: Option<u64>,
    pub open: Vec<(BatchName, Weak<Queue>)>,
    /// Its own copies of the kernels that report, by the address of their code.
    functions: HashMap<usize, Handle>,
    mailboxes: Vec<Mailbox>,
    faults: Vec<Fault>,
}

#[derive(Clone, Copy)]
pub(super) struct BatchName {
    pub id: u64,
    pub queue: u64,
}

pub(super) struct Fault {
    error: Error,
    pub launcher: u64,
    /// The batches whose results may depend on it.
    pub suspects: Vec<BatchName>,
    /// The threads that have been told. Each is told once.
    pub heard: Vec<u64>,
}

impl Fault {
    pub fn may_spoil(&self, batch: u64) -> bool {
        self.suspects.iter().any(|suspect| suspect.id == batch)
    }
}

/// Gives up a thread's callers when it ends. It calls no driver, which may be gone by then.
struct Employer(RefCell<Vec<&'static Caller>>);

thread_local! {
    static THREAD: Cell<u64> = const { Cell::new(0) };
    static EMPLOYER: Employer = const { Employer(RefCell::new(Vec::new())) };
}

impl Drop for Employer {
    fn drop(&mut self) {
        batch::forget_all();
        for caller in self.0.get_mut() {
            caller.state().ended = Some(next_number());
        }
    }
}

pub(super) fn this_thread() -> u64 {
    if THREAD.get() == 0 {
        THREAD.set(next_number());
    }
    THREAD.get()
}

impl Caller {
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0)
    }

    /// This thread's.
    pub fn of(hardware: &'static Hardware) -> &'static Self {
        let (me, mut callers) = (this_thread(), lock(&hardware.callers));
        let is_mine = |state: &State| state.thread == me && state.ended.is_none();
        if let Some(caller) = callers.iter().find(|caller| is_mine(&caller.state())) {
            return caller;
        }
        let caller =
            callers.iter().copied().find(|caller| caller.is_vacant()).unwrap_or_else(|| {
                let new = &*Box::leak(Box::new(Self(Mutex::default())));
                callers.push(new);
                new
            });
        let mut state = caller.state();
        (state.thread, state.ended) = (me, None);
        // A thread that is already ending keeps it for good.
        let _ = EMPLOYER.try_with(|employer| employer.0.borrow_mut().push(caller));
        caller
    }

    fn is_vacant(&self) -> bool {
        let mut state = self.state();
        if state.ended.is_none() {
            return false;
        }
        let is_over = |queue: &Weak<Queue>| queue.upgrade().is_none_or(|queue| queue.is_drained());
        let vacant = state.open.iter().all(|(_, queue)| is_over(queue));
        if vacant {
            state.drain();
            state.open.clear();
        }
        vacant
    }

    /// The number of its open batch on `queue`, which this opens if there is none.
    pub(super) fn batch_on(&self, queue: &Arc<Queue>) -> u64 {
        let state = &mut *self.state();
        if let Some((batch, _)) = state.open.iter().find(|(batch, _)| batch.queue == queue.id) {
            return batch.id;
        }
        let batch = BatchName { id: next_number(), queue: queue.id };
        state.open.retain(|(_, queue)| queue.strong_count() > 0);
        state.open.push((batch, Arc::downgrade(queue)));
        if let Some(fault) = state.untold() {
            fault.suspects.push(batch);
        }
        batch.id
    }

    /// The kernel's function, which is loaded if this is its first use.
    pub(super) fn function(
        &self,
        hardware: &Hardware,
        kernel: &'static KernelRecord,
    ) -> Result<Handle> {
        let key = std::ptr::from_ref(kernel.built()?).addr();
        let own = self.state().functions.get(&key).copied();
        if let Some(function) = own.or_else(|| lock(&hardware.silent).get(&key).copied()) {
            return Ok(function);
        }
        let loaded = hardware.backend.load(kernel)?;
        if loaded.mailboxes.is_empty() {
            return Ok(*lock(&hardware.silent).entry(key).or_insert(loaded.function));
        }
        let mut state = self.state();
        state.functions.insert(key, loaded.function);
        state.mailboxes.extend(loaded.mailboxes);
        Ok(loaded.function)
    }

    /// Takes in what its kernels have reported.
    pub(super) fn collect(&self) -> MutexGuard<'_, State> {
        let state = self.state();
        state.relay_prints();
        if !state.mailboxes.iter().any(Mailbox::has_fault) {
            return state;
        }
        // The kernel may be on any of its streams, and still writing.
        let queues: Vec<_> = state.open.iter().filter_map(|(_, queue)| queue.upgrade()).collect();
        drop(state);
        for queue in queues {
            // Whoever waits for that stream's results gets this error.
            let _ = queue.wait();
        }
        let mut state = self.state();
        state.drain();
        state
    }
}

impl State {
    pub fn is_open(&self, batch: u64) -> bool {
        self.open.iter().any(|(open, _)| open.id == batch)
    }

    pub fn may_be_spoiled(&self, batch: u64) -> bool {
        self.faults.iter().any(|fault| fault.may_spoil(batch))
    }

    pub fn can_fault(&self) -> bool {
        self.mailboxes.iter().any(|mailbox| matches!(mailbox, Mailbox::Fault(..)))
    }

    pub fn relay_prints(&self) {
        self.mailboxes.iter().for_each(Mailbox::relay_prints);
    }

    /// The fault that its own thread has yet to hear of. Later ones are reported with it.
    fn untold(&mut self) -> Option<&mut Fault> {
        let thread = self.thread;
        self.faults
            .last_mut()
            .filter(|last| last.launcher == thread && !last.heard.contains(&thread))
    }

    fn drain(&mut self) {
        let outcome = self.mailboxes.iter().map(Mailbox::take_fault).fold(Ok(()), Result::and);
        let Err(error) = outcome else { return };
        if let Some(fault) = self.untold() {
            return fault.heard.clear();
        }
        if self.faults.len() >= REMEMBERED_FAULTS
            && let Some(oldest) = self.faults.iter().position(|fault| !fault.heard.is_empty())
        {
            self.faults.remove(oldest);
        }
        let suspects = self.open.iter().map(|&(batch, _)| batch).collect();
        self.faults.push(Fault { error, launcher: self.thread, suspects, heard: Vec::new() });
    }

    /// Tells this thread of the faults that concern it, by returning the first that is news.
    pub fn tell(&mut self, concerns: impl Fn(&Fault) -> bool) -> Result<()> {
        let (me, mut outcome) = (this_thread(), Ok(()));
        for fault in &mut self.faults {
            if !fault.heard.contains(&me) && concerns(fault) {
                fault.heard.push(me);
                outcome = outcome.and_then(|()| Err(fault.error.clone()));
            }
        }
        outcome
    }
}
