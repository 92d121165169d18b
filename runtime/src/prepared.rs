//! A launch that is packed once, and repeated.

use crate::backend::{Handle, Place};
use crate::buffer::Hold;
use crate::code::Launch;
use crate::geometry::Geometry;
use crate::launch::refused;
use crate::order::{Admission, Hardware};
use crate::record::KernelRecord;
use crate::{Grid, Result, Stream};
use kernarg_abi::{Claims, Leaf, Slot};
use kernarg_device::{Access, Item, Packer, Planned, Segment, Unpacker};
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

/// A launch of `K` that is checked, packed and loaded, from `k::prepare`.
///
/// `k::set_a(&mut prepared, value)` replaces the argument `a`. The launch keeps its buffers alive
/// without borrowing them, so they can be read and overwritten between runs.
pub struct Prepared<K> {
    pub(crate) packed: Packed,
    /// Invariant, since a subtype can be an instance with another layout.
    kernel: PhantomData<fn(K) -> K>,
}

/// A prepared launch without its kernel's type.
pub(crate) struct Packed {
    pub kernel: &'static KernelRecord,
    hardware: &'static Hardware,
    segment: Box<Segment>,
    geometry: Geometry,
    /// Each buffer, with the index of its parameter.
    holds: Vec<(usize, Hold)>,
}

impl<K: Launch> Prepared<K> {
    /// # Safety
    ///
    /// `pack` packs each of the kernel's arguments in turn, and first passes its index to the
    /// function that it is given.
    #[doc(hidden)]
    pub unsafe fn new(
        kernel: &'static KernelRecord,
        stream: &Stream,
        grid: Grid,
        pack: impl FnOnce(&mut Packer<'_>, &dyn Fn(usize)),
    ) -> Result<Self> {
        let hardware = stream.hardware();
        let (mut segment, mut holds) = (Box::new(Segment::uninit()), Vec::new());
        let param = std::cell::Cell::new(0);
        let mut admit = |slice, access| {
            // SAFETY: the slice is borrowed from its buffer.
            holds.push((param.get(), unsafe { Hold::new(slice, access) }));
            true
        };
        let mut packer = Packer::new(kernel.layout, &mut segment, &mut admit);
        pack(&mut packer, &|index| param.set(index));
        let geometry =
            kernel.settle(grid, &mut packer).map_err(|refusal| refused(kernel, refusal))?;
        let packed = Packed { kernel, hardware, segment, geometry, holds };
        packed.holds.iter().try_for_each(|(param, hold)| packed.check(*param, hold))?;
        hardware.function(kernel)?;
        Ok(Self { packed, kernel: PhantomData })
    }

    /// # Safety
    ///
    /// `pack` packs the argument for the parameter with index `PARAM`.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn set<const PARAM: usize>(
        &mut self,
        pack: impl FnOnce(&mut Packer<'_>),
    ) -> Result<()> {
        let layout = if K::IS_FOREIGN { self.packed.kernel.layout } else { Planned::<K>::LAYOUT };
        let leaves = const { leaves_of(Planned::<K>::LAYOUT, PARAM) };
        let (mut scratch, mut holds) = (Segment::uninit(), Vec::new());
        let mut admit = |slice, access| {
            // SAFETY: the slice is borrowed from its buffer.
            holds.push((PARAM, unsafe { Hold::new(slice, access) }));
            true
        };
        let mut packer = Packer::new(layout, &mut scratch, &mut admit);
        packer.seek(leaves.start);
        pack(&mut packer);
        let width = kernarg_abi::LaunchValue::Extent(0);
        // SAFETY: the segment was packed by this layout.
        let old = unsafe { Unpacker::new(layout, self.packed.segment.as_ptr(), Item::FIRST) };
        // An empty output stops every item, and would go on doing so after it was replaced.
        let drops_an_empty_output = layout.signature.params[PARAM].shape.claims != Claims::NONE
            && !packer.has_output()
            && self.packed.holds.iter().any(|(param, hold)| *param == PARAM && hold.slice.len == 0);
        if !packer.outputs_agree()
            || drops_an_empty_output
            || packer.width().is_some_and(|new| new != old.launch_value(width))
        {
            return self
                .packed
                .refuse(PARAM, "must keep its shape: prepare another launch for a new one");
        }
        let slots = &layout.slots[leaves.clone()];
        // Only an argument that is not its own memory image can hold a buffer.
        if const { !Planned::<K>::LAYOUT.signature.params[PARAM].shape.flat }
            && (!holds.is_empty() || self.packed.holds.iter().any(|&(param, _)| param == PARAM))
        {
            self.packed.replace_holds(PARAM, holds, slots, &scratch)?;
        }
        // A length that is shared stays as it is. A flag shares only its byte.
        let is_own = |slot: &Slot| slot.bit.is_some() || leaves.contains(&slot.leader);
        for slot in slots.iter().filter(|slot| slot.is_packed() && is_own(slot)) {
            // SAFETY: both segments were packed by the layout that the slot is from.
            unsafe { copy_slot(slot, &scratch, &mut self.packed.segment) };
        }
        Ok(())
    }

    /// Queues the launch on a stream of the device for which it was prepared.
    #[inline]
    pub fn launch(&self, stream: &Stream) -> Result<()> {
        let mut admission = Admission::new(stream.queue())?;
        self.packed.admit(stream, &mut admission)?;
        // SAFETY: its buffers are admitted to that stream.
        unsafe { self.packed.launch(admission.ticket.stream).map(|()| admission.queued()) }
    }
}

impl Packed {
    fn refuse<T>(&self, param: usize, problem: &str) -> Result<T> {
        let name = self.kernel.layout.signature.params[param].name;
        Err(self.kernel.refuse(format!("`{name}` {problem}")))
    }

    fn check(&self, param: usize, hold: &Hold) -> Result<()> {
        if hold.allocation().home.hardware() != self.hardware {
            return self.refuse(param, "is a buffer of another device");
        }
        if hold.allocation().place == Place::Pinned {
            return self.refuse(param, "is pinned memory, which a prepared launch cannot keep");
        }
        Ok(())
    }

    /// Checks what the first packing and the borrow checker did for the old buffers.
    fn replace_holds(
        &mut self,
        param: usize,
        new: Vec<(usize, Hold)>,
        slots: &[Slot],
        packed: &Segment,
    ) -> Result<()> {
        let outline = |(_, hold): &(usize, Hold)| (hold.slice.len, hold.access);
        let old = self.holds.iter().filter(|(of, _)| *of == param);
        let mut lengths = slots.iter().filter(|slot| {
            slot.is_packed() && matches!(slot.leaf, Leaf::Length | Leaf::EachLength)
        });
        // SAFETY: both segments were packed by the layout that the slots are from.
        let is_same = |slot| unsafe { bytes(slot, packed) == bytes(slot, &self.segment) };
        if !(old.map(outline).eq(new.iter().map(outline)) && lengths.all(is_same)) {
            return self
                .refuse(param, "must keep its length: prepare another launch for a new one");
        }
        for (_, hold) in &new {
            self.check(param, hold)?;
            let clashes = |other: &Hold| {
                (hold.access == Access::Write || other.access == Access::Write)
                    && hold.slice.overlaps(other.slice)
            };
            if self.holds.iter().any(|(of, other)| *of != param && clashes(other)) {
                return self.refuse(param, "overlaps another argument, and one of them is written");
            }
        }
        self.holds.retain(|(of, _)| *of != param);
        self.holds.extend(new);
        Ok(())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.geometry.workgroups() == 0
    }

    #[inline(always)]
    pub fn admit(&self, stream: &Stream, admission: &mut Admission<'_>) -> Result<()> {
        if stream.hardware() != self.hardware {
            return Err(self.kernel.refuse("it was prepared for another device".into()));
        }
        self.holds.iter().for_each(|(_, hold)| admission.admit_held(hold));
        Ok(admission.verdict()?)
    }

    /// # Safety
    ///
    /// The stream is of its device, and its buffers are admitted wherever this will run.
    #[inline(always)]
    pub unsafe fn launch(&self, stream: Handle) -> Result<()> {
        let Self { kernel, hardware, segment, geometry, .. } = self;
        if self.is_empty() {
            return Ok(());
        }
        let function = hardware.function(kernel)?;
        // SAFETY: the segment and the geometry were checked when they were packed.
        unsafe { hardware.backend.launch(stream, function, kernel, segment, geometry) }
    }
}

const fn leaves_of(layout: &kernarg_abi::Layout<'_>, param: usize) -> Range<usize> {
    let (params, mut start, mut index) =
        (layout.signature.params, kernarg_abi::LaunchValue::COUNT, 0);
    while index < param {
        start += params[index].shape.leaves;
        index += 1;
    }
    start..start + params[param].shape.leaves
}

/// # Safety
///
/// The slot is a packed one of the layout by which the segment was packed.
unsafe fn bytes<'a>(slot: &Slot, segment: &'a Segment) -> &'a [u8] {
    // SAFETY: such a slot is within the initialised part.
    unsafe { std::slice::from_raw_parts(segment.as_ptr().add(slot.offset.0), slot.size) }
}

/// # Safety
///
/// The slot is a packed one of the layout by which both segments were packed.
#[inline(always)]
unsafe fn copy_slot(slot: &Slot, from: &Segment, to: &mut Segment) {
    // SAFETY: such a slot is within the initialised part of each, and a segment is only its bytes.
    unsafe {
        let from = from.as_ptr().add(slot.offset.0);
        let to = std::ptr::from_mut(to).cast::<u8>().add(slot.offset.0);
        match slot.bit {
            Some(bit) => *to = *to & !(1 << bit) | *from & 1 << bit,
            None => to.copy_from_nonoverlapping(from, slot.size),
        }
    }
}

impl<K> fmt::Debug for Prepared<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Prepared").field(&self.packed.kernel.layout.signature.name).finish()
    }
}
