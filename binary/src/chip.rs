//! The chip that an AMD code object's ELF flags name.

/// From `FIRST_MACHINE` on. Numbers that name no chip are `-`.
const MACHINES: &str = "\
    600 601 700 701 702 703 704 - 801 802 803 810 900 902 904 906 \
    908 909 90c 1010 1011 1012 1030 1031 1032 1033 602 705 805 1035 1034 90a \
    940 1100 1013 1150 1103 1036 1101 1102 1200 1250 1151 941 942 - 1201 950 \
    - 9-generic 10-1-generic 10-3-generic 11-generic 1152 - - 1153 12-generic 1251 - - - - \
    9-4-generic";
const FIRST_MACHINE: u32 = 0x20;
/// Each feature's name, and the position of its two bits.
const FEATURES: [(&str, u32); 2] = [("sramecc", 10), ("xnack", 8)];

/// A target such as `gfx942:xnack-`, unless the chip is newer than this table.
pub fn target(flags: u32) -> Option<String> {
    let index = (flags & 0xff).checked_sub(FIRST_MACHINE)?;
    let number = MACHINES.split(' ').nth(index as usize).filter(|&number| number != "-")?;
    let mut target = format!("gfx{number}");
    for (feature, shift) in FEATURES {
        match flags >> shift & 3 {
            2 => target.extend([":", feature, "-"]),
            3 => target.extend([":", feature, "+"]),
            _ => {}
        }
    }
    Some(target)
}
