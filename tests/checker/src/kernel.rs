//! A kernel, and what can be shown about it.

use crate::chip::{Chip, Preload};
use crate::code_object::Metadata;
use crate::descriptor::Descriptor;
use crate::flow::{Trace, trace};
use crate::instruction::{Instruction, Span};
use crate::state::State;
use crate::step::Read;
use crate::value::{Bit, Source, ZERO};
use crate::{Fault, Faults, File, Id, Register, Rule, Value};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

/// Firmware that preloads skips this many bytes of code.
const HEADER_BYTES: u64 = 256;

/// One kernel of a code object.
pub struct Kernel {
    chip: Chip,
    descriptor: Descriptor,
    metadata: Metadata,
    code: Arc<[Instruction]>,
    in_place_from: Option<usize>,
}

/// What [`Kernel::check`] saw in a kernel without faults. The fallback header's loads are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    /// Dwords that arrive in registers.
    pub preloaded_dwords: usize,
    /// Loads from constant offsets in the segment.
    pub loads: usize,
    /// Loads from offsets that are known only at run time, whose bounds are not checked.
    pub indexed_loads: usize,
}

/// A claim that registers hold a value.
#[derive(Clone, Debug)]
pub struct Held {
    /// The first register.
    pub first: Register,
    /// The value's lowest bit in it.
    pub shift: usize,
    /// The value.
    pub value: Value,
}

/// A claim that a probe kernel stores a value.
#[derive(Clone, Debug)]
pub struct Stored {
    /// Bytes from the output pointer.
    pub offset: usize,
    /// The value, in whole bytes.
    pub value: Value,
}

/// When a claim about registers holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// At the first instruction after any fallback header.
    Start,
    /// At each `s_endpgm`.
    End,
}

impl Kernel {
    pub(crate) fn new(
        chip: Chip,
        descriptor: Descriptor,
        metadata: Metadata,
        code: Arc<[Instruction]>,
    ) -> Self {
        Self { chip, descriptor, metadata, code, in_place_from: None }
    }

    /// Its symbol.
    pub fn name(&self) -> &str {
        self.metadata.symbol.trim_end_matches(".kd")
    }

    /// The bytes of each argument in its metadata.
    pub fn arguments(&self) -> impl Iterator<Item = Range<usize>> {
        let arguments = self.metadata.arguments.iter();
        arguments.map(|argument| {
            argument.offset as usize..argument.offset as usize + argument.size as usize
        })
    }

    /// Says that loads from `offset` on are the compiler's, as are those with a run-time index.
    ///
    /// LLVM lets a load overwrite its base where it is not replayed with others, and so may these.
    pub fn compiler_loads_from(self, offset: usize) -> Self {
        Self { in_place_from: Some(offset), ..self }
    }

    /// A hardware value in 64 bits, of which those that cannot be set in this kernel are zero.
    pub fn id(&self, id: Id) -> Value {
        let bits = match (id, self.metadata.workgroup_size) {
            (Id::Local(axis), Some(size)) => size[axis].next_power_of_two().ilog2() as usize,
            (Id::Local(_), None) => 10,
            (Id::Workgroup(1..), _) if self.chip.generation >= 12 => 16,
            (Id::Workgroup(_), _) => 32,
            _ => 64,
        };
        Value::of(Source::Id(id), 0, bits).zero_extended(64)
    }

    /// Shows that the kernel breaks no [`Rule`], on any path from either entry point.
    pub fn check(&self) -> Result<Summary, Faults> {
        self.prove(|_| Vec::new())
    }

    /// [`Kernel::check`], and that each claim holds at `moment`, from either entry point.
    ///
    /// By then each dword in `arrived`, a range of bytes, must also have been in a scalar register.
    pub fn prove_registers(
        &self,
        moment: Moment,
        claims: &[Held],
        arrived: Range<usize>,
    ) -> Result<Summary, Faults> {
        self.prove(|trace| {
            let states: Vec<_> = match moment {
                Moment::Start => trace.states.get(&self.body()).into_iter().collect(),
                Moment::End => trace.ends.values().collect(),
            };
            let mut wrong =
                Vec::from_iter(states.is_empty().then(|| format!("{moment:?} is never reached")));
            for state in states {
                wrong.extend(claims.iter().filter_map(|claim| claim.refuted(state)));
                let dwords = arrived.start as u32 / 4..arrived.end.div_ceil(4) as u32;
                let missing = dwords.filter(|dword| !state.arrived.contains(dword));
                wrong.extend(missing.map(|dword| format!("dword {dword} never arrives")));
            }
            wrong
        })
    }

    /// [`Kernel::check`], and that each claimed byte is stored, and never with another value.
    ///
    /// The output pointer is the argument at offset `pointer` in the segment. The kernel must
    /// store at constant distances from it.
    pub fn prove_stores(&self, pointer: usize, claims: &[Stored]) -> Result<Summary, Faults> {
        self.prove(|trace| {
            let mut bytes = BTreeMap::new();
            let writes = trace.blocks.values().flat_map(|events| &events.writes);
            for write in writes.filter(|write| write.pointer as usize == pointer) {
                for (offset, byte) in (write.offset..).zip(write.value.0.chunks(8)) {
                    let byte = Value(byte.to_vec());
                    let known = bytes.entry(offset).or_insert_with(|| byte.clone());
                    *known = known.zip(&byte, Bit::join);
                }
            }
            let refuted = |Stored { offset, value }: &Stored| {
                let offsets = (*offset as i64..).take(value.width().div_ceil(8));
                let found = Value(
                    offsets
                        .filter_map(|at| bytes.get(&at))
                        .flat_map(|byte| byte.0.clone())
                        .collect(),
                );
                (found != *value).then(|| format!("output {offset} gets {found:?}, not {value:?}"))
            };
            claims.iter().filter_map(refuted).collect()
        })
    }

    fn prove(&self, wrong_values: impl Fn(&Trace<'_>) -> Vec<String>) -> Result<Summary, Faults> {
        let (chip, descriptor, body) = (&self.chip, &self.descriptor, self.body());
        let mut faults = BTreeSet::from_iter(self.static_faults());
        let mut traces = vec![trace(chip, &self.code, (body, self.entry_state(true)), body)];
        if body != descriptor.entry {
            let fallback =
                trace(chip, &self.code, (descriptor.entry, self.entry_state(false)), body);
            faults.extend(self.header_faults(fallback.states.get(&body)));
            traces.push(fallback);
        }
        for trace in &traces {
            faults.extend(
                wrong_values(trace).into_iter().map(|detail| Rule::WrongValue.broken(detail)),
            );
            for events in trace.blocks.values() {
                faults.extend(events.faults.iter().cloned());
                faults.extend(events.reads.iter().flat_map(|read| self.read_faults(read)));
                faults.extend(descriptor.register_count_faults(chip, &events.used));
            }
        }
        if !faults.is_empty() {
            let kernel = format!("{} on {}", self.name(), chip.name);
            return Err(Faults { kernel, list: faults.into_iter().collect() });
        }
        let reads = traces[0].blocks.values().flat_map(|events| &events.reads);
        let loads: BTreeMap<_, _> =
            reads.map(|read| (read.instruction.address, read.offset)).collect();
        let indexed_loads = loads.values().filter(|offset| offset.is_none()).count();
        Ok(Summary {
            preloaded_dwords: descriptor.preloaded.len(),
            loads: loads.len() - indexed_loads,
            indexed_loads,
        })
    }

    /// Where the newest firmware enters.
    fn body(&self) -> u64 {
        let skips =
            self.chip.preload == Preload::ByFirmware && !self.descriptor.preloaded.is_empty();
        self.descriptor.entry + if skips { HEADER_BYTES } else { 0 }
    }

    fn preloaded(&self) -> impl Iterator<Item = (u32, Held)> {
        let registers = self.descriptor.first_preloaded()..;
        self.descriptor.preloaded.clone().zip(registers).map(|(dword, number)| {
            let value = Value::bytes(4 * dword as usize, 4);
            (dword, Held { first: Register(File::Scalar, number), shift: 0, value })
        })
    }

    fn entry_state(&self, preloads: bool) -> State {
        let (descriptor, mut state) = (&self.descriptor, State::default());
        let mut set = |file, number, value: Value| {
            state.set(Span::new(Register(file, number), value.width().div_ceil(32) as u32), &value);
        };
        let mut next = 0;
        for (count, id) in descriptor.user_registers() {
            id.into_iter().for_each(|id| set(File::Scalar, next, self.id(id)));
            next += count;
        }
        let workgroup = |axis, bits, disabled| match descriptor.workgroup_ids[axis] {
            true => self.id(Id::Workgroup(axis)).zero_extended(bits),
            false => Value::repeat(disabled, bits),
        };
        if self.chip.generation >= 12 {
            set(File::Trap, 9, workgroup(0, 32, Bit::Unknown));
            set(File::Trap, 7, workgroup(1, 16, Bit::Unknown).then(&workgroup(2, 16, ZERO)));
        } else {
            let axes = (0..3).filter(|&axis| descriptor.workgroup_ids[axis]);
            for (number, axis) in (descriptor.user_sgprs..).zip(axes) {
                set(File::Scalar, number, workgroup(axis, 32, ZERO));
            }
        }
        let local_ids = (0..=descriptor.last_local_id.min(2)).map(|axis| self.id(Id::Local(axis)));
        if self.chip.packed_ids {
            set(
                File::Vector,
                0,
                Value(local_ids.flat_map(|id| id.zero_extended(10).0).collect()).zero_extended(32),
            );
        } else {
            (0..)
                .zip(local_ids)
                .for_each(|(number, id)| set(File::Vector, number, id.zero_extended(32)));
        }
        for (dword, Held { first, value, .. }) in self.preloaded().filter(|_| preloads) {
            state.set(Span::new(first, 1), &value);
            state.arrived.insert(dword);
        }
        state
    }

    /// The header must leave every register that new firmware fills as that firmware would.
    fn header_faults(&self, after: Option<&State>) -> Vec<Fault> {
        let Some(after) = after else {
            return vec![Rule::Header.broken("it does not lead to the second entry point".into())];
        };
        let filled = self.entry_state(true).known();
        let claims = filled.into_iter().map(|(first, value)| Held { first, shift: 0, value });
        claims
            .filter_map(|claim| claim.refuted(after))
            .map(|detail| Rule::Header.broken(detail))
            .collect()
    }

    fn static_faults(&self) -> Vec<Fault> {
        let descriptor = &self.descriptor;
        let mut faults = descriptor.user_register_faults(&self.chip);
        let Range { start, end } = descriptor.preloaded;
        let preload = self.range_fault(4 * i64::from(start)..4 * i64::from(end));
        faults.extend(preload.map(|(rule, how)| rule.broken(format!("the preload {how}"))));
        if let Some(bytes) =
            self.arguments().find(|bytes| bytes.end > self.metadata.segment_size as usize)
        {
            faults.push(
                Rule::OutsideSegment.broken(format!("the metadata has an argument at {bytes:?}")),
            );
        }
        if self.chip.generation > 9 && self.chip.preload == Preload::Never && !descriptor.wave32 {
            faults.push(
                Rule::NotFollowed.broken("on this chip only waves of 32 are followed".into()),
            );
        }
        faults
    }

    fn read_faults(&self, read: &Read<'_>) -> Vec<Fault> {
        let mut found = Vec::new();
        let compilers =
            self.in_place_from.is_some_and(|from| read.offset.is_none_or(|at| at >= from as i64));
        if read.overwrites_base && !compilers {
            found.push((Rule::BaseOverwritten, "overwrites its base".to_owned()));
        }
        if let Some(offset) = read.offset {
            found.extend(self.range_fault(offset..offset + read.size as i64));
            if read.scalar && offset % read.size.min(4) as i64 != 0 {
                found.push((Rule::OutsideSegment, "is misaligned".to_owned()));
            }
        }
        found.into_iter().map(|(rule, how)| read.instruction.breaks(rule, &how)).collect()
    }

    fn range_fault(&self, bytes: Range<i64>) -> Option<(Rule, String)> {
        // A descriptor may leave the size unstated, as zero.
        let size = match self.descriptor.segment_size {
            0 => self.metadata.segment_size,
            stated => stated.min(self.metadata.segment_size),
        };
        if bytes.start < 0 || bytes.end > size.into() {
            return Some((Rule::OutsideSegment, format!("reads bytes {bytes:?} of {size}")));
        }
        let mut next = bytes.start as usize;
        while next < bytes.end as usize {
            match self.arguments().find(|argument| argument.contains(&next)) {
                Some(argument) => next = argument.end,
                None => return Some((Rule::NotInMetadata, format!("reads byte {next}"))),
            }
        }
        None
    }
}

impl Held {
    fn refuted(&self, state: &State) -> Option<String> {
        let Self { first, shift, value } = self;
        let span = Span::new(*first, (shift + value.width()).div_ceil(32) as u32);
        if span.registers().any(|register| state.pending.contains_key(&register)) {
            return Some(format!("{first:?} is still being loaded"));
        }
        let found = state.get(span).field(*shift, value.width());
        (found != *value)
            .then(|| format!("{first:?} holds {found:?} from bit {shift}, not {value:?}"))
    }
}
