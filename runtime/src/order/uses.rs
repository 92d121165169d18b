//! Which batches use a buffer, and what a new use must wait for.

use super::caller::this_thread;
use super::{Caller, Hardware, Hear, Queue, Ticket, lock, settle};
use crate::buffer::{Allocation, Hold};
use crate::error::Hot;
use crate::{Error, Result};
use kernarg_device::{Access, RawSlice};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

/// The low bits of a pass, which is otherwise a batch's number.
const READ_ONLY: u64 = 1;
const NEEDS_TURN: u64 = 2;

#[inline(always)]
fn pass(ticket: Ticket) -> u64 {
    ticket.batch << 2
}

struct Use {
    batch: u64,
    queue: Arc<Queue>,
    caller: &'static Caller,
    thread: u64,
    wrote: bool,
}

impl Use {
    fn is_open(&self) -> bool {
        self.caller.state().is_open(self.batch)
    }

    fn conflicts(&self, access: Access) -> bool {
        self.wrote || access == Access::Write
    }

    /// Returns a fault that may have spoiled what it wrote. Only waiting can tell.
    fn vouch(&self) -> Result<()> {
        if !self.caller.state().can_fault() {
            return Ok(());
        }
        self.wait()?;
        self.caller.collect().tell(|fault| fault.may_spoil(self.batch))
    }

    /// Closes the batch too if its thread has ended, which lets another have that thread's kernels.
    fn wait(&self) -> Result<()> {
        if self.is_open() {
            let has_ended = self.caller.state().ended.is_some();
            self.queue.wait()?;
            if has_ended {
                self.caller.collect().open.retain(|(open, _)| open.id != self.batch);
            }
        }
        Ok(())
    }

    /// Whether it is another batch's write, which a known fault may have spoiled.
    fn is_spoiled_before(&self, ticket: Ticket) -> bool {
        self.wrote && self.batch != ticket.batch && self.caller.state().may_be_spoiled(self.batch)
    }
}

pub(crate) struct Uses {
    /// The batch that is in the list, and after everything there that it conflicts with.
    pass: AtomicU64,
    list: Mutex<Vec<Use>>,
}

impl Uses {
    pub fn new(hardware: &Hardware) -> Self {
        let list = Vec::with_capacity(if hardware.asynchronous { 4 } else { 0 });
        Self { pass: AtomicU64::new(0), list: Mutex::new(list) }
    }

    #[inline(always)]
    fn has_pass(&self, pass: u64, access: Access) -> bool {
        let ignored = if access == Access::Read { READ_ONLY } else { 0 };
        self.pass.load(Relaxed) & !ignored == pass
    }

    /// Makes the next use look again at whether the buffer is held.
    pub fn revoke_pass(&self) {
        let _list = lock(&self.list);
        self.pass.store(0, Relaxed);
    }

    /// Orders the ticket's batch after the uses that conflict with it, and lists it. Returns whether
    /// it writes over results that may be spoiled.
    pub fn enter(
        &self,
        queue: &Arc<Queue>,
        ticket: Ticket,
        access: Access,
        is_held: impl Fn() -> bool,
    ) -> Result<bool> {
        let (mut list, wrote) = (lock(&self.list), access == Access::Write);
        let is_listed = list.iter().any(|used| used.batch == ticket.batch);
        if queue.hardware.asynchronous && (wrote || !is_listed) {
            let (me, backend) = (this_thread(), &queue.hardware.backend);
            let is_foreign = |used: &Use| used.wrote && used.thread != me;
            let is_elsewhere = |used: &Use| used.queue.id != queue.id && used.is_open();
            let is_done = |used: &Use| !used.is_open() || used.queue.is_drained();
            let needs_driver = |used: &Use| {
                used.queue.is_retired()
                    || is_foreign(used)
                    || (used.conflicts(access) && is_elsewhere(used))
            };
            // Whoever captures a stream decides when the graph runs, and so orders it.
            // SAFETY: the ticket's holder keeps its stream.
            if list.iter().any(needs_driver) && unsafe { backend.is_capturing(ticket.stream)? } {
                return Ok(false);
            }
            for used in list.iter().filter(|used| used.conflicts(access)) {
                if is_foreign(used) {
                    used.vouch()?;
                }
                if is_elsewhere(used) {
                    // SAFETY: as above.
                    unsafe { used.queue.lead(ticket.stream)? };
                }
            }
            // A finished write stays listed, so that other threads hear of its faults. A new one
            // may be partial, or be refused.
            list.retain(|used| {
                if wrote { used.is_spoiled_before(ticket) } else { used.wrote || !is_done(used) }
            });
            let caller = Caller::of(queue.hardware);
            list.push(Use { batch: ticket.batch, queue: queue.clone(), caller, thread: me, wrote });
            if wrote && list.len() > 1 {
                self.pass.store(0, Relaxed);
                return Ok(true);
            }
        }
        let limits = if wrote { 0 } else { READ_ONLY } | if is_held() { NEEDS_TURN } else { 0 };
        self.pass.store(pass(ticket) | limits, Relaxed);
        Ok(false)
    }

    /// Waits until the host can have this access, and returns any fault in what it would see.
    pub fn release_to_host(&self, access: Access) -> Result<()> {
        for used in lock(&self.list).iter().filter(|used| used.conflicts(access)) {
            if used.is_open() {
                settle(&used.queue, Hear::Nothing)?;
            }
            if used.wrote {
                used.vouch()?;
            }
        }
        Ok(())
    }

    /// Waits for every use. Faults are kept for those who read other results.
    pub fn wait(&self) -> Result<()> {
        lock(&self.list).iter().try_for_each(Use::wait)
    }
}

/// Admits the buffers of one command. It lasts until the command is queued.
pub(crate) struct Admission<'a> {
    queue: &'a Arc<Queue>,
    pub ticket: Ticket,
    /// These are dropped by hand, so that a launch which has none makes no call.
    turn: ManuallyDrop<Option<MutexGuard<'static, ()>>>,
    failure: ManuallyDrop<Option<Box<Error>>>,
    /// The buffers with spoiled results of which the command writes all.
    renewed: ManuallyDrop<Vec<NonNull<Uses>>>,
}

impl<'a> Admission<'a> {
    #[inline(always)]
    pub fn new(queue: &'a Arc<Queue>) -> Hot<Self> {
        let (turn, failure) = (ManuallyDrop::new(None), ManuallyDrop::new(None));
        Ok(Self {
            queue,
            ticket: Ticket::get(queue)?,
            turn,
            failure,
            renewed: ManuallyDrop::new(Vec::new()),
        })
    }

    /// Says whether the buffer is on the stream's device.
    ///
    /// # Safety
    ///
    /// The slice's buffer is alive.
    #[inline(always)]
    pub unsafe fn admit(&mut self, slice: RawSlice, access: Access) -> bool {
        // SAFETY: the caller vouches for the buffer.
        let allocation = unsafe { Allocation::of(slice) };
        (!slice.split && allocation.uses.has_pass(pass(self.ticket), access))
            || self.examine(allocation, slice.split, slice.bytes(), access)
    }

    /// Admits a buffer that is known to be on the stream's device.
    #[inline(always)]
    pub fn admit_held(&mut self, hold: &Hold) {
        self.take_turn();
        if !hold.allocation().uses.has_pass(pass(self.ticket) | NEEDS_TURN, hold.access) {
            self.examine(hold.allocation(), hold.slice.split, hold.slice.bytes(), hold.access);
        }
    }

    #[inline(never)]
    fn examine(
        &mut self,
        allocation: &Allocation,
        split: bool,
        bytes: usize,
        access: Access,
    ) -> bool {
        let (hardware, uses) = (self.queue.hardware, &allocation.uses);
        if allocation.home.hardware() != hardware {
            return false;
        }
        let is_held = allocation.is_held();
        if is_held || (split && hardware.asynchronous) {
            self.take_turn();
        }
        let pass = pass(self.ticket) | if is_held { NEEDS_TURN } else { 0 };
        if !uses.has_pass(pass, access) && self.failure.is_none() {
            let entered = uses.enter(self.queue, self.ticket, access, || allocation.is_held());
            if matches!(entered, Ok(true)) && !split && allocation.has_size(bytes) {
                self.renewed.push(uses.into());
            }
            *self.failure = entered.err().map(Box::new);
        }
        true
    }

    #[inline(always)]
    fn take_turn(&mut self) {
        self.turn.get_or_insert_with(|| lock(&self.queue.hardware.turn));
    }

    /// Whether every buffer that was admitted is ready for the command.
    #[inline(always)]
    pub fn verdict(&mut self) -> Hot<()> {
        self.failure.take().map_or(Ok(()), Err)
    }

    /// Forgets the faults in the buffers that the command overwrites.
    ///
    /// # Safety
    ///
    /// The command is queued, and its buffers are still alive.
    #[inline(always)]
    pub unsafe fn queued(&self) {
        #[inline(never)]
        fn forget(uses: &Uses, ticket: Ticket) {
            lock(&uses.list).retain(|used| !used.is_spoiled_before(ticket));
        }
        // SAFETY: the caller vouches for the buffers.
        self.renewed.iter().for_each(|uses| forget(unsafe { uses.as_ref() }, self.ticket));
    }
}

impl Drop for Admission<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn release(admission: &mut Admission<'_>) {
            (*admission.turn, *admission.failure, *admission.renewed) = (None, None, Vec::new());
        }
        if self.turn.is_some() || self.failure.is_some() || !self.renewed.is_empty() {
            release(self);
        }
    }
}
