//! Puts the built-ins that a template names into registers, before its first line.

use super::argument::{AXES, Value, unplanned};
use super::loader::scalar_inputs;
use super::{Argument, Loader, Traits};
use crate::registers::{Allocator, File, Range, Request};
use crate::{Builtin, Entry, Input, LaunchValue, Layout, Location, RegisterFile, Workgroup};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

/// The launch values that a built-in is the product of, or is scaled by.
fn factors(layout: &Layout<'_>, builtin: Builtin, axis: usize) -> Result<Vec<Value>, String> {
    let name = |value: LaunchValue| layout.name(value.leaf()).to_string();
    let (size, count) = (LaunchValue::WorkgroupSize(axis), LaunchValue::WorkgroupCount(axis));
    let values = [layout.workgroup_size(axis, name(size)), layout.launch_value(count, name(count))];
    let needed = match builtin {
        Builtin::GlobalId => 1,
        Builtin::GridSize => 2,
        _ => 0,
    };
    values.into_iter().take(needed).collect()
}

/// What the loader must hold before [`Prologue::provide`] is asked for this built-in.
pub(super) fn needs(
    layout: &Layout<'_>,
    builtin: Builtin,
    axis: usize,
) -> Result<impl Iterator<Item = Argument>, String> {
    Ok(factors(layout, builtin, axis)?.into_iter().filter_map(|value| match value {
        Value::Argument(argument) => Some(argument),
        _ => None,
    }))
}

/// The vector registers in which work-item ids arrive.
pub(super) fn item_id_registers(entry: Entry) -> usize {
    if entry.target.chip().packed_item_ids { 1 } else { last_item_axis(entry) + 1 }
}

pub(super) fn last_item_axis(entry: Entry) -> usize {
    (0..3).rfind(|&axis| entry.frame.inputs.has(Input::LocalId(axis))).unwrap_or(0)
}

/// The part of a prologue that computes built-ins.
pub(super) struct Prologue<'a> {
    layout: &'a Layout<'a>,
    entry: Entry,
    loader: &'a mut Loader,
    vectors: &'a mut Allocator,
    /// Held registers that no built-in owns.
    spare: Vec<Range>,
    /// All scalar code comes first, because on gfx12 a scalar write after a vector read is a hazard.
    scalar_code: Vec<String>,
    vector_code: Vec<String>,
    /// The built-in at hand.
    name: String,
}

impl<'a> Prologue<'a> {
    pub fn new(
        layout: &'a Layout<'a>,
        entry: Entry,
        loader: &'a mut Loader,
        vectors: &'a mut Allocator,
    ) -> Self {
        let ids = (0..item_id_registers(entry)).map(|index| File::VECTOR.range(index, 1));
        let mut spare = scalar_inputs(entry);
        spare.extend(ids.filter(|&range| vectors.claim(range)));
        let (scalar_code, vector_code, name) = Default::default();
        Self { layout, entry, loader, vectors, spare, scalar_code, vector_code, name }
    }

    /// Gives a built-in registers of its own.
    pub fn provide(&mut self, name: &str, builtin: Builtin, axis: usize) -> Result<Range, String> {
        self.name = name.into();
        let mut range = match builtin {
            Builtin::GlobalId => {
                let (group, local) = (self.workgroup_id(axis)?, self.local_id(axis)?);
                let size = self.operands(builtin, axis)?;
                let base = self.shared_with_vectors()?;
                self.scalar_code.push(format!("s_mul_i32 {base}, {group}, {size}"));
                self.vector("v_add3_u32", &format!("{base}, {local}, 0"))?
            }
            Builtin::GridSize => {
                let factors = self.operands(builtin, axis)?;
                self.scalar(1, "s_mul_i32", &factors)?
            }
            Builtin::LocalId => self.local_id(axis)?,
            Builtin::WorkgroupId => self.workgroup_id(axis)?,
            Builtin::ClusterId => self.input(Input::ClusterId(axis))?,
            Builtin::LaneId => {
                let low = self.vector("v_mbcnt_lo_u32_b32", "-1, 0")?;
                if self.entry.target.chip().wave_size == 64 {
                    self.vector_code.push(format!("v_mbcnt_hi_u32_b32 {low}, -1, {low}"));
                }
                low
            }
            Builtin::DispatchId => self.input(Input::DispatchId)?,
            Builtin::DispatchPtr => self.input(Input::DispatchPtr)?,
            Builtin::QueuePtr => self.input(Input::QueuePtr)?,
            Builtin::ScratchSize => self.input(Input::ScratchSize)?,
            _ => return Err(format!("an assembly kernel cannot name `{name}`")),
        };
        if !self.spare.contains(&range) || self.allocator(range).forbids(range) {
            range = match (range.file == File::VECTOR, range.len) {
                (true, _) => self.vector("v_mov_b32", &range.to_string())?,
                (false, len) => {
                    self.scalar(len, &format!("s_mov_b{}", 32 * len), &range.to_string())?
                }
            };
        }
        self.spare.retain(|&spare| spare != range);
        Ok(range)
    }

    /// Frees the inputs that no built-in owns, and returns the code.
    pub fn finish(mut self) -> Vec<String> {
        while let Some(range) = self.spare.pop() {
            self.allocator(range).release(range);
        }
        [self.scalar_code, self.vector_code].concat()
    }

    fn allocator(&mut self, range: Range) -> &mut Allocator {
        if range.file == File::VECTOR { self.vectors } else { &mut self.loader.scalars }
    }

    fn operands(&mut self, builtin: Builtin, axis: usize) -> Result<String, String> {
        let mut operands = Vec::new();
        for value in factors(self.layout, builtin, axis)? {
            operands.push(match value {
                Value::Argument(argument) => {
                    self.loader.get(&argument).map_err(|error| error.to_string())?.to_string()
                }
                Value::Constant(value) => value.to_string(),
                Value::Builtin(..) => unreachable!("a launch value is stored or constant"),
            });
        }
        // A load made just now precedes what is computed from it.
        self.scalar_code.extend(self.loader.take_text().lines().map(String::from));
        Ok(operands.join(", "))
    }

    fn local_id(&mut self, axis: usize) -> Result<Range, String> {
        let size = match self.entry.frame.workgroup {
            Workgroup::Fixed { size, .. } => Some(size),
            Workgroup::Dynamic => None,
        };
        match self.entry.locate_input(Input::LocalId(axis)) {
            Location::Registers { first, shift, bits, .. } => match (size, axis, bits) {
                (Some([_, 1, 1]), 0, _) | (_, _, 32) => Ok(File::VECTOR.range(first, 1)),
                _ => self.vector("v_bfe_u32", &format!("v{first}, {shift}, {bits}")),
            },
            _ if size.is_some_and(|size| size[axis] == 1) => self.vector("v_mov_b32", "0"),
            _ => Err(unplanned(&self.name)),
        }
    }

    fn workgroup_id(&mut self, axis: usize) -> Result<Range, String> {
        let Location::Computed(_) = self.entry.locate_input(Input::WorkgroupId(axis)) else {
            return self.input(Input::WorkgroupId(axis));
        };
        let inputs = self.entry.frame.inputs.with(Input::ClusterId(axis));
        let entry = Entry { frame: crate::Frame { inputs, ..self.entry.frame }, ..self.entry };
        let cluster = self.read(entry.locate_input(Input::ClusterId(axis)))?;
        let id =
            self.scalar(1, "s_bfe_u32", &format!("ttmp6, {:#x}", 4 << 16 | (12 + 4 * axis)))?;
        let within = self.scalar(1, "s_bfe_u32", &format!("ttmp6, {:#x}", 4 << 16 | (4 * axis)))?;
        self.scalar_code.extend([
            format!("s_add_co_i32 {id}, {id}, 1 ; workgroups along {} in a cluster", AXES[axis]),
            format!("s_mul_i32 {id}, {cluster}, {id}"),
            format!("s_add_co_i32 {id}, {within}, {id}"),
            format!("s_getreg_b32 {within}, hwreg(HW_REG_IB_STS2, 6, 4) ; 0 without clusters"),
            format!("s_cmp_eq_u32 {within}, 0"),
            format!("s_cselect_b32 {id}, {cluster}, {id}"),
        ]);
        Ok(id)
    }

    fn input(&mut self, input: Input) -> Result<Range, String> {
        self.read(self.entry.locate_input(input))
    }

    fn read(&mut self, location: Location) -> Result<Range, String> {
        match location {
            Location::Registers { file: RegisterFile::Scalar, first, bits, .. } => {
                Ok(self.loader.scalars.file().range(first, bits / 32))
            }
            Location::Registers { file: RegisterFile::Trap, first, bits: 32, .. } => {
                self.scalar(1, "s_mov_b32", &format!("ttmp{first}"))
            }
            Location::Registers { file: RegisterFile::Trap, first, shift, bits } => {
                self.scalar(1, "s_bfe_u32", &format!("ttmp{first}, {:#x}", bits << 16 | shift))
            }
            Location::Packet(offset) => {
                let (packet, syntax) =
                    (self.input(Input::DispatchPtr)?, self.entry.target.chip().syntax);
                let range =
                    self.scalar(1, syntax.loads[0].1, &format!("{packet}, {:#x}", offset.0));
                self.scalar_code.push(syntax.wait.into());
                range
            }
            _ => Err(unplanned(&self.name)),
        }
    }

    /// Writes a scalar instruction whose result goes to fresh registers.
    fn scalar(&mut self, len: usize, mnemonic: &str, operands: &str) -> Result<Range, String> {
        let range = self.fresh_scalars(len)?;
        self.scalar_code.push(format!("{mnemonic} {range}, {operands}"));
        Ok(range)
    }

    fn fresh_scalars(&mut self, len: usize) -> Result<Range, String> {
        let range = self.loader.scalars.allocate(&Request::scalars(len));
        self.spare.extend(range);
        range.ok_or_else(|| format!("out of scalar registers for `{}`", self.name))
    }

    /// A scalar register for vector code to read. Where that makes later writes to its pair a
    /// hazard, of which the body's author would know nothing, the pair is never given out again.
    fn shared_with_vectors(&mut self) -> Result<Range, String> {
        if !Traits::of(self.entry.target).waits_for_scalar_writes {
            return self.fresh_scalars(1);
        }
        let pair = self.fresh_scalars(2)?;
        self.loader.scalars.forbid(pair);
        Ok(pair.part(0, 1))
    }

    /// Writes a vector instruction whose result goes to a fresh register.
    fn vector(&mut self, mnemonic: &str, operands: &str) -> Result<Range, String> {
        let range = self.vectors.allocate(&Request::new(1));
        let range = range.ok_or_else(|| format!("out of vector registers for `{}`", self.name))?;
        self.vector_code.push(format!("{mnemonic} {range}, {operands}"));
        self.spare.push(range);
        Ok(range)
    }
}
