//! Where each parameter is in a payload, and in registers.

use super::{
    Delivery, PIECE_BYTES, Parameters, Patch, PatchKind, PatchList, Xe, local_id_registers,
};
use crate::registers::{Allocator, Request, Strategy};
use crate::units::max;
use crate::{Input, Layout, Location, Slot, Target};

/// The driver's own values, which start every payload.
const HEADER_BYTES: usize = 32;

/// A kernel's plan for one Intel chip, at one SIMD width.
///
/// r0 is the thread's header. The local ids follow if the kernel takes any, and then the payload.
#[derive(Clone, Copy, Debug)]
pub struct Payload<'a> {
    /// The packed struct.
    pub layout: Layout<'a>,
    /// The chip and its SIMD width.
    pub target: Target,
    /// The chip's generation.
    pub xe: &'static Xe,
    /// The struct, as the kernel takes it.
    pub parameters: Parameters,
    /// Bytes at its end that only the body calls for, and that no signature tells of: the address of
    /// a fault record, or of private memory. A plan has none until you set them.
    pub implicit_bytes: usize,
}

impl<'a> Payload<'a> {
    /// Plans `layout`, if `target` is one of Intel's.
    pub const fn new(layout: Layout<'a>, target: Target) -> Option<Self> {
        let Some(xe) = target.chip().xe else { return None };
        Some(Self { layout, target, xe, parameters: Parameters::of(&layout), implicit_bytes: 0 })
    }

    /// Its size in bytes, header included.
    pub const fn size(&self) -> usize {
        HEADER_BYTES + self.parameters.payload_bytes() + self.implicit_bytes
    }

    /// The registers that it fills.
    pub const fn register_count(&self) -> usize {
        self.size().div_ceil(self.xe.register_bytes())
    }

    /// The bytes at its start that arrive with the thread, and need no load.
    pub const fn inline_bytes(&self) -> usize {
        self.xe.inline_bytes
    }

    /// The bytes of local ids that each thread gets. They are of all three axes, or of none.
    pub const fn per_thread_bytes(&self) -> usize {
        let inputs = self.layout.frame.inputs;
        let any = inputs.has(Input::LocalId(0))
            || inputs.has(Input::LocalId(1))
            || inputs.has(Input::LocalId(2));
        let registers = 3 * local_id_registers(self.xe, self.target.chip().wave_size);
        any as usize * registers * self.xe.register_bytes()
    }

    /// The register in which it starts.
    pub const fn first_register(&self) -> usize {
        // The dispatcher pushes at least one register for each thread.
        let least = matches!(self.xe.delivery, Delivery::Pushed) as usize;
        1 + max(least, self.per_thread_bytes() / self.xe.register_bytes())
    }

    /// Its patch list, with each patch's registers.
    pub const fn patches(&self) -> PatchList {
        let (file, mut list) = (self.xe.registers, PatchList::EMPTY);
        let mut registers = Allocator::new(file);
        registers.set_strategy(Strategy::RoundRobin);
        registers.forbid(file.range(0, self.first_register() * file.pieces));
        let header = registers
            .allocate(&Request::new(HEADER_BYTES / PIECE_BYTES))
            .expect("the file is empty");
        each!(part in 0, 2 => {
            let kind = [PatchKind::GlobalOffset, PatchKind::LocalSize][part];
            let (offset, pieces) = (part * kind.payload_bytes(), kind.payload_bytes() / PIECE_BYTES);
            let registers = Some(header.part(offset / PIECE_BYTES, pieces));
            list.push(Patch { kind, index: 0, offset, source: 0, binding: None, registers });
        });
        let (mut next, mut index, mut end) = (self.parameters.after(None), 0, HEADER_BYTES);
        while let Some(parameter) = next {
            let (kind, source) = (parameter.kind, parameter.source);
            let binding = self.binding(&list, kind);
            let mut patch = Patch { kind, index, offset: 0, source, binding, registers: None };
            if let pieces @ 1.. = kind.payload_bytes() / PIECE_BYTES {
                patch.offset = end;
                end += kind.payload_bytes();
                if header.start + end / PIECE_BYTES <= file.capacity() {
                    patch.registers = registers.allocate(&Request::new(pieces).aligned(pieces));
                }
            }
            list.push(patch);
            (next, index) = (self.parameters.after(next), index + 1);
        }
        list
    }

    /// The index of the next patch of a kind. The binding table has the images that are read, then
    /// the buffers, and then the images that are written.
    const fn binding(&self, earlier: &PatchList, kind: PatchKind) -> Option<usize> {
        let before = match kind {
            PatchKind::Image | PatchKind::Sampler => 0,
            PatchKind::Buffer => self.parameters.count(PatchKind::Image),
            PatchKind::OutputImage => {
                self.parameters.count(PatchKind::Image) + self.parameters.count(PatchKind::Buffer)
            }
            _ => return None,
        };
        Some(before + earlier.as_slice().len() - earlier.count_below(kind, 0))
    }

    /// Where the first byte of one of the layout's slots is when the body starts.
    pub const fn locate(&self, slot: &Slot) -> Location {
        self.locate_in(&self.patches(), slot)
    }

    pub(super) const fn locate_in(&self, list: &PatchList, slot: &Slot) -> Location {
        match list.holding(slot) {
            Some(&Patch { registers: Some(range), source, .. }) => Location::General {
                register: range.register(),
                byte: range.sub_register() * PIECE_BYTES + slot.offset.0 - source,
            },
            Some(_) => Location::Kernarg(slot.offset),
            None => Location::Nowhere,
        }
    }
}
