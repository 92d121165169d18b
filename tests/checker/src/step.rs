//! Runs straight-line code on a symbolic state, and notes what it does.

use crate::alu::{self, Outcome};
use crate::chip::Chip;
use crate::instruction::{Instruction, Operand, Operation, Span};
use crate::memory::{Access, Place};
use crate::state::{LANES, Pending, SCC, State};
use crate::value::{Base, Bit, Source, Value, ZERO};
use crate::{Fault, File, Register, Rule};
use std::collections::BTreeMap;

/// Scalar instructions that leave `scc` alone. Any other may change it.
const KEEP_SCC: [&str; 18] = [
    "s_mov",
    "s_cselect",
    "s_load",
    "s_wait",
    "s_nop",
    "s_delay",
    "s_clause",
    "s_mul_",
    "s_pack",
    "s_sext",
    "s_branch",
    "s_cbranch",
    "s_add_nc",
    "s_getreg",
    "s_setreg",
    "s_brev",
    "s_bfm",
    "s_getpc",
];
/// No chip counts more vector accesses in flight.
const MAX_IN_FLIGHT: u32 = 64;

/// A load from the segment.
pub(crate) struct Read<'a> {
    pub instruction: &'a Instruction,
    /// Absent if it is known only at run time.
    pub offset: Option<i64>,
    pub size: usize,
    pub scalar: bool,
    pub overwrites_base: bool,
}

/// A store at a constant distance from a pointer among the arguments.
pub(crate) struct Write {
    pub pointer: u32,
    pub offset: i64,
    pub value: Value,
}

#[derive(Default)]
pub(crate) struct Events<'a> {
    pub faults: Vec<Fault>,
    pub reads: Vec<Read<'a>>,
    pub writes: Vec<Write>,
    /// For each file, one more than the highest register named.
    pub used: BTreeMap<File, u32>,
}

pub(crate) struct Machine<'a> {
    pub state: State,
    pub events: Events<'a>,
    chip: &'a Chip,
    /// The adjacent scalar loads just before, and whether each reads the segment.
    clause: Vec<(&'a Operation, bool)>,
}

impl Instruction {
    pub fn breaks(&self, rule: Rule, how: &str) -> Fault {
        rule.broken(format!("`{}` at {:#x} {how}", self.text, self.address))
    }
}

impl<'a> Machine<'a> {
    pub fn new(chip: &'a Chip, state: State) -> Self {
        Self { state, events: Events::default(), chip, clause: Vec::new() }
    }

    pub fn step(&mut self, instruction: &'a Instruction) {
        let first = &instruction.operations[0];
        if !first.name.starts_with("s_load") {
            self.clause.clear();
        }
        if first.name.starts_with("s_wait") {
            return self.wait(instruction);
        }
        for operation in &instruction.operations {
            self.note_registers(instruction, operation);
        }
        if self.counts_as_vector_load(&first.name) {
            for pending in self.state.pending.values_mut() {
                if let Pending::Vector(since) = pending {
                    *since = MAX_IN_FLIGHT.min(*since + 1);
                }
            }
        }
        if let Some(access) = Access::decode(&self.state, first) {
            return self.access(instruction, &access);
        }
        // Both halves of a dual instruction read before either writes.
        let results: Vec<_> =
            instruction.operations.iter().map(|half| self.compute(half)).collect();
        for (operation, outcome) in instruction.operations.iter().zip(results) {
            self.commit(operation, outcome);
        }
    }

    fn counts_as_vector_load(&self, name: &str) -> bool {
        let counted: &[_] =
            if self.chip.generation == 9 { &["_load", "_store", "_atomic"] } else { &["_load"] };
        ["global_", "flat_", "buffer_", "scratch_"].iter().any(|unit| name.starts_with(unit))
            && counted.iter().any(|verb| name.contains(verb))
    }

    fn note_registers(&mut self, instruction: &Instruction, operation: &Operation) {
        let in_order = self.counts_as_vector_load(&operation.name);
        for index in 0..operation.operands.len() {
            let Some(span) = operation.span(index) else { continue };
            let used = self.events.used.entry(span.first.0).or_default();
            *used = (span.first.1 + span.count).max(*used);
            let rule = match index < operation.outputs {
                true if in_order => continue,
                true => Rule::WrittenBeforeWait,
                false => Rule::ReadBeforeWait,
            };
            if let Some(register) = span.registers().find(|at| self.state.pending.contains_key(at))
            {
                self.events.faults.push(instruction.breaks(rule, &format!("uses {register:?}")));
            }
        }
    }

    fn wait(&mut self, instruction: &Instruction) {
        let counter =
            |name: &str| instruction.text.split_once(name)?.1.split_once(')')?.0.parse().ok();
        let operand = match instruction.operations[0].operands.first() {
            Some(&Operand::Number(count)) => Some(count as u32),
            _ => None,
        };
        let (scalar, vector) = match instruction.name() {
            "s_waitcnt" if self.chip.generation < 12 => (counter("lgkmcnt("), counter("vmcnt(")),
            "s_wait_kmcnt" => (operand, None),
            "s_wait_loadcnt" => (None, operand),
            "s_wait_loadcnt_dscnt" => (None, operand.map(|both| both >> 8)),
            "s_wait_idle" => (Some(0), Some(0)),
            _ => return,
        };
        let complete = |_: &Register, pending: &mut Pending| match *pending {
            Pending::Scalar => scalar == Some(0),
            Pending::Vector(since) => vector.is_some_and(|left| since >= left),
        };
        for (register, _) in self.state.pending.extract_if(.., complete).collect::<Vec<_>>() {
            if let Some((Source::Segment, bit)) = self.state.get(Span::new(register, 1)).origin()
                && register.0 == File::Scalar
            {
                self.state.arrived.insert(bit / 32);
            }
        }
    }

    fn access(&mut self, instruction: &'a Instruction, access: &Access) {
        let Access { scalar, size, data, place, .. } = *access;
        if access.stores {
            if let Place::At(Base::Argument(pointer), offset) = place {
                let unknown = || Value::repeat(Bit::Unknown, 8 * size);
                let value =
                    if self.state.redirected { unknown() } else { access.stored(&self.state) };
                self.events.writes.push(Write { pointer, offset, value });
            }
            return;
        }
        let offset = if let Place::At(Base::Segment, offset) = place { Some(offset) } else { None };
        let from_segment = offset.is_some() || place == Place::Indexed;
        let overwrites_base =
            scalar && clobbers(&instruction.operations[0], &instruction.operations[0]);
        if scalar && self.chip.xnack {
            self.extend_clause(instruction, from_segment);
        }
        // With ECC, which only gfx9 has here, a load of half a register clears the other half.
        let value = access.loaded(&self.state, self.chip.generation > 9);
        self.state.set(data, &value);
        if from_segment {
            self.events.reads.push(Read { instruction, offset, size, scalar, overwrites_base });
            let pending = if scalar { Pending::Scalar } else { Pending::Vector(0) };
            self.state.pending.extend(data.registers().map(|register| (register, pending)));
        }
    }

    /// A page fault replays all adjacent scalar loads, so none may overwrite the base of any.
    fn extend_clause(&mut self, instruction: &'a Instruction, from_segment: bool) {
        let load = &instruction.operations[0];
        let spoils = |&(earlier, earlier_from_segment): &(&Operation, bool)| {
            (from_segment || earlier_from_segment)
                && (clobbers(load, earlier) || clobbers(load, load) || clobbers(earlier, earlier))
        };
        if self.clause.iter().any(spoils) {
            let how = "overwrites a base in a run of loads that are replayed together";
            self.events.faults.push(instruction.breaks(Rule::BaseOverwritten, how));
        }
        self.clause.push((load, from_segment));
    }

    fn compute(&self, operation: &Operation) -> Outcome {
        let followed = !(self.state.redirected && operation.name.starts_with("v_"));
        let known = if followed { alu::evaluate(&self.state, operation) } else { None };
        let width = operation.written().next().map_or(0, |span| 32 * span.count as usize);
        let unknown = || Outcome { result: Value::repeat(Bit::Unknown, width), flag: Bit::Unknown };
        let mut outcome = known.unwrap_or_else(unknown);
        if outcome.result.0.contains(&Bit::Unknown)
            && operation.read().any(|span| self.state.get(span).points_into_segment())
        {
            outcome
                .result
                .0
                .iter_mut()
                .filter(|bit| !bit.is_known())
                .for_each(|bit| *bit = Bit::Indexed);
        }
        outcome
    }

    fn commit(&mut self, operation: &Operation, Outcome { result, flag }: Outcome) {
        let name = &*operation.name;
        if name.starts_with("s_") && !KEEP_SCC.iter().any(|prefix| name.starts_with(prefix)) {
            self.state.set(SCC, &Value(vec![flag]));
        }
        self.follow_modes(operation);
        let Some(output) = operation.span(0).filter(|_| operation.outputs > 0) else {
            return self.commit_second(operation, flag);
        };
        let Register(file, number) = output.first;
        if name.contains("movreld")
            || name.contains("movrelsd")
            || self.state.redirected && file == File::Vector
        {
            self.state.forget(|register| register.0 == file && register.1 >= number);
        }
        if name == "v_writelane_b32"
            && let Some(lane) = self.state.operand(operation, 2, 32).number()
        {
            return self.state.set_lane(
                number,
                lane as u32 % LANES,
                self.state.operand(operation, 1, 32),
            );
        }
        let result = self.widened(operation, output, result);
        self.state.set(output, &result);
        if name.starts_with("v_cmp") {
            self.state.note_partial(output);
        }
        self.commit_second(operation, flag);
    }

    fn commit_second(&mut self, operation: &Operation, flag: Bit) {
        if let Some(second) = operation.span(1).filter(|_| operation.outputs > 1) {
            self.state.set(second, &Value::repeat(flag, 64));
        }
    }

    /// Puts a result that fills only part of a register in its place.
    fn widened(&self, operation: &Operation, output: Span, result: Value) -> Value {
        if let Some(first) = output.half {
            return self.state.get(output).with_field(first, &result.field(0, 16));
        }
        let Some(selector) = operation.modifier("dst_sel") else { return result };
        let (first, bits) = alu::selected(selector);
        let rest = match operation.modifier("dst_unused") {
            Some("UNUSED_PAD") => Value::repeat(ZERO, 32),
            Some("UNUSED_PRESERVE") => self.state.get(output),
            _ => Value::repeat(Bit::Unknown, 32),
        };
        rest.with_field(first, &result.then(&Value::repeat(Bit::Unknown, 32)).field(0, bits))
    }

    /// Follows changes to which lanes are active, and to what vector operands mean.
    fn follow_modes(&mut self, operation: &Operation) {
        let name = &*operation.name;
        let is_exec =
            |operand| operation.span(operand).is_some_and(|span| span.first.0 == File::Exec);
        if name.starts_with("v_cmpx") || name.starts_with("s_and_saveexec") {
            self.state.narrowed = true;
        } else if name.contains("exec_b") || operation.outputs > 0 && is_exec(0) {
            if name.starts_with("s_and") && is_exec(1) && !name.contains("exec") {
                self.state.narrowed = true;
            } else {
                self.state.widen();
            }
        }
        match (name, operation.operands.first()) {
            ("s_set_gpr_idx_off", _) => self.state.redirected = false,
            ("s_set_vgpr_msb", Some(Operand::Number(modes))) => {
                self.state.redirected = modes & 0xff != 0
            }
            ("s_set_gpr_idx_on" | "s_set_vgpr_msb", _) => self.state.redirected = true,
            _ => {}
        }
    }
}

/// Whether `load` writes a register from which `other` takes its address.
fn clobbers(load: &Operation, other: &Operation) -> bool {
    load.written().any(|written| other.read().any(|read| read.overlaps(written)))
}
