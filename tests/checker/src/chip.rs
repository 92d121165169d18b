//! The checker's own knowledge of the hardware.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Preload {
    Never,
    /// Old firmware enters at the entry without it, and new firmware 256 bytes later with it.
    ByFirmware,
    Always,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Chip {
    pub name: &'static str,
    pub generation: u32,
    pub preload: Preload,
    pub max_user_sgprs: u32,
    pub vgpr_granule: u32,
    /// Accumulation registers follow the vector registers in one file.
    pub unified_vgprs: bool,
    pub packed_ids: bool,
    /// The hardware sets up scratch memory, and the user registers for it must be off.
    pub architected_scratch: bool,
    /// Waves start wrongly with fewer than 16 initialised scalar registers.
    pub needs_16_sgprs: bool,
    /// It can replay loads after a page fault.
    pub xnack: bool,
}

impl Chip {
    /// Looks up `EF_AMDGPU_MACH`.
    pub fn from_machine(machine: u8) -> Option<Self> {
        let name = match machine {
            0x30 => "gfx908",
            0x3f => "gfx90a",
            0x4c => "gfx942",
            0x4f => "gfx950",
            0x36 => "gfx1030",
            0x41 => "gfx1100",
            0x46 => "gfx1101",
            0x47 => "gfx1102",
            0x44 => "gfx1103",
            0x43 => "gfx1150",
            0x4a => "gfx1151",
            0x48 => "gfx1200",
            0x4e => "gfx1201",
            0x49 => "gfx1250",
            _ => return None,
        };
        let generation = name[3..name.len() - 2].parse().ok()?;
        let unified_vgprs = matches!(name, "gfx90a" | "gfx942" | "gfx950");
        let (preload, max_user_sgprs, vgpr_granule) = match name {
            "gfx908" => (Preload::Never, 16, 4),
            "gfx1250" => (Preload::Always, 32, 16),
            _ if unified_vgprs => (Preload::ByFirmware, 16, 8),
            _ => (Preload::Never, 16, 8),
        };
        Some(Self {
            name,
            generation,
            preload,
            max_user_sgprs,
            vgpr_granule,
            unified_vgprs,
            packed_ids: unified_vgprs || generation >= 11,
            architected_scratch: matches!(name, "gfx942" | "gfx950") || generation >= 11,
            needs_16_sgprs: matches!(name, "gfx1100" | "gfx1102"),
            xnack: generation == 9 || name == "gfx1250",
        })
    }
}
