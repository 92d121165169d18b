//! The kernel descriptor: what it makes the hardware do, and whether that is legal.

use crate::chip::{Chip, Preload};
use crate::{Fault, File, Id, Rule};
use std::collections::BTreeMap;
use std::ops::Range;

/// What each enable bit adds to the user registers, in order. `None` is for scratch memory.
const USER_REGISTERS: [(u32, Option<Id>); 7] = [
    (4, None),
    (2, Some(Id::DispatchPointer)),
    (2, Some(Id::QueuePointer)),
    (2, Some(Id::SegmentPointer)),
    (2, Some(Id::Dispatch)),
    (2, None),
    (1, None),
];
const SCRATCH_BUFFER: u32 = 1;
const FLAT_SCRATCH_INIT: u32 = 1 << 5;

#[derive(Debug)]
pub(crate) struct Descriptor {
    pub entry: u64,
    pub segment_size: u32,
    /// The dwords of the segment that are preloaded.
    pub preloaded: Range<u32>,
    pub user_sgprs: u32,
    pub workgroup_ids: [bool; 3],
    pub last_local_id: usize,
    pub wave32: bool,
    enabled: u32,
    workgroup_info: bool,
    scratch: bool,
    sgprs: u32,
    vgprs: u32,
    first_accumulator: u32,
}

impl Descriptor {
    pub fn parse(bytes: &[u8; 64], address: u64, chip: &Chip) -> Self {
        let field = |first: usize, bits: usize| {
            let bit = |at: usize| u32::from(bytes[at / 8] >> (at % 8) & 1);
            (0..bits).map(|index| bit(first + index) << index).sum::<u32>()
        };
        let (resources_1, resources_2, resources_3) = (384, 416, 352);
        let distance = u64::from(field(128, 32)) | u64::from(field(160, 32)) << 32;
        Self {
            entry: address.wrapping_add(distance),
            segment_size: field(64, 32),
            preloaded: field(471, 9)..field(471, 9) + field(464, 7),
            user_sgprs: field(resources_2 + 1, if chip.max_user_sgprs > 16 { 6 } else { 5 }),
            workgroup_ids: [7, 8, 9].map(|bit| field(resources_2 + bit, 1) == 1),
            last_local_id: field(resources_2 + 11, 2) as usize,
            wave32: field(458, 1) == 1,
            enabled: field(448, 7),
            workgroup_info: field(resources_2 + 10, 1) == 1,
            scratch: field(resources_2, 1) == 1,
            sgprs: if chip.generation == 9 { 8 * (field(resources_1 + 6, 4) + 1) } else { 128 },
            vgprs: chip.vgpr_granule * (field(resources_1, 6) + 1),
            first_accumulator: 4 * (field(resources_3, 6) + 1),
        }
    }

    /// The size and content of each enabled group of user registers before the preloaded ones.
    pub fn user_registers(&self) -> impl Iterator<Item = (u32, Option<Id>)> {
        let enabled = |bit: &usize| self.enabled >> bit & 1 == 1;
        (0..USER_REGISTERS.len()).filter(enabled).map(|bit| USER_REGISTERS[bit])
    }

    pub fn first_preloaded(&self) -> u32 {
        self.user_registers().map(|(count, _)| count).sum()
    }

    /// The user registers and the system registers that identify the workgroup.
    fn filled_sgprs(&self) -> u32 {
        let ids = self.workgroup_ids.iter().filter(|&&enabled| enabled).count() as u32;
        self.user_sgprs + ids + u32::from(self.workgroup_info)
    }

    pub fn user_register_faults(&self, chip: &Chip) -> Vec<Fault> {
        let (count, most) = (self.user_sgprs, chip.max_user_sgprs);
        let enabled = self.first_preloaded() + self.preloaded.len() as u32;
        let scratch = self.enabled & (SCRATCH_BUFFER | FLAT_SCRATCH_INIT) != 0;
        let rules = [
            (count > most, format!("the chip has {most}")),
            (count < enabled, format!("{enabled} are enabled")),
            (
                chip.preload == Preload::Never && !self.preloaded.is_empty(),
                "the chip cannot preload".into(),
            ),
            (chip.architected_scratch && scratch, "the chip has none for scratch memory".into()),
            (
                chip.needs_16_sgprs && self.filled_sgprs() < 16,
                "the chip needs 16 with the system registers".into(),
            ),
        ];
        let fault =
            |(_, why)| Rule::UserRegisters.broken(format!("the count is {count}, and {why}"));
        rules.into_iter().filter(|(broken, _)| *broken).map(fault).collect()
    }

    /// `used` has, for each file, one more than the highest register that the code names.
    pub fn register_count_faults(&self, chip: &Chip, used: &BTreeMap<File, u32>) -> Vec<Fault> {
        let used = |file| used.get(&file).copied().unwrap_or(0);
        let scratch_offset = u32::from(self.scratch && !chip.architected_scratch);
        // On gfx9 the allocation also holds `vcc`, the XNACK mask and the flat scratch address.
        let special = match (chip.generation, chip.architected_scratch) {
            (9, true) => 6,
            (9, false) if used(File::Vcc) > 0 => 2,
            _ => 0,
        };
        let scalar = (used(File::Scalar).max(self.user_sgprs) + special)
            .max(self.filled_sgprs() + scratch_offset);
        let vector =
            used(File::Vector).max(if chip.packed_ids { 1 } else { self.last_local_id as u32 + 1 });
        let split = if chip.unified_vgprs { self.first_accumulator.min(self.vgprs) } else { 0 };
        let counts = [
            ("scalar", scalar, self.sgprs),
            ("vector", vector, if chip.unified_vgprs { split } else { self.vgprs }),
            ("accumulation", used(File::Accumulator), self.vgprs - split),
        ];
        let fault = |(kind, needed, given)| {
            Rule::RegisterCount
                .broken(format!("{needed} {kind} registers are needed, and {given} allocated"))
        };
        counts.into_iter().filter(|(_, needed, given)| needed > given).map(fault).collect()
    }
}
