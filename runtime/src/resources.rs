//! What a kernel's code takes of a GPU.

use crate::Target;

/// What one kernel takes on one of AMD's targets. Needs the cargo feature `resources`.
///
/// PTX and SPIR-V have no such numbers until a driver compiles them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resources {
    /// For each work-item, accumulators included.
    pub vector_registers: u32,
    /// For each wave.
    pub scalar_registers: u32,
    /// Stores of a register for want of room.
    pub spills: u32,
    /// Bytes for each work-item.
    pub scratch: u32,
    /// Bytes for each workgroup, without what a launch adds.
    pub workgroup_memory: u32,
    /// The lanes in a wave.
    pub wave_size: u32,
    /// The most waves that an execution unit can hold at once, given all of those.
    pub occupancy: u32,
}

impl Resources {
    /// Reads them from a kernel's `code_object(target)`, if that is one of AMD's.
    pub fn of(code_object: &[u8]) -> Option<Self> {
        let objects = kernarg_binary::read(code_object).ok()?;
        let (object, kernel) = objects.first().and_then(|it| Some((it, it.kernels.first()?)))?;
        let (target, registers) = (Target::from_name(object.chip())?, kernel.registers?);
        let mut resources = Self {
            vector_registers: registers.vector,
            scalar_registers: registers.scalar,
            spills: registers.vector_spills + registers.scalar_spills,
            scratch: kernel.scratch?,
            workgroup_memory: kernel.workgroup_memory?,
            wave_size: kernel.wave_size?,
            occupancy: 0,
        };
        resources.occupancy = resources.waves(target, kernel.max_workgroup?)?;
        Some(resources)
    }

    fn waves(&self, target: Target, workgroup: u32) -> Option<u32> {
        const UNITS: usize = 4;
        /// On gfx9, where they are given out from one file.
        const SCALAR_REGISTERS: usize = 800;
        let (capacity, native) = (target.capacity()?, target.chip().wave_size);
        let widening = (self.wave_size as usize / native).max(1);
        let vector =
            (self.vector_registers.max(1) as usize).next_multiple_of(capacity.granule / widening);
        let by_vector = capacity.registers / widening / vector;
        let scalar = if native == 64 { self.scalar_registers.max(1) as usize } else { 1 };
        let in_workgroup = workgroup.div_ceil(self.wave_size).max(1) as usize;
        let workgroups = capacity.memory / self.workgroup_memory.max(1) as usize;
        let workgroups = workgroups.min(UNITS * capacity.waves / in_workgroup);
        let by_workgroup = (workgroups * in_workgroup).div_ceil(UNITS);
        Some(by_vector.min(SCALAR_REGISTERS / scalar).min(by_workgroup) as u32)
    }
}
