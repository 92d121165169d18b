//! The ring in host memory through which a kernel prints.
//!
//! It is [`LINES`] slots after a header of the same size. Neither side writes a word that the other
//! does, except a slot's first, which the device sets when the line is whole and the host clears
//! when it has read it. So the host can read while kernels run.

/// The most lines that can wait for the host.
pub const LINES: usize = 4096;
/// The most values in a line.
pub const MAX_VALUES: usize = 15;
/// A slot's 64-bit words: the format's number, four bits for each value's type, and two words for
/// each value.
pub const SLOT_WORDS: usize = 2 + 2 * MAX_VALUES;
/// The header's word in which the device counts the lines that found no room.
pub const DROPPED: usize = 0;
/// The header's word in which the host counts the lines that it has printed or knows to be
/// dropped. It is on another cache line.
pub const RETIRED: usize = 16;
