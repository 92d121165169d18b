//! What the checker finds.

use std::fmt;

/// A rule that a kernel can break.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    /// A register is read while a load from the segment may still be filling it.
    ReadBeforeWait,
    /// A register is written while a load from the segment may still be filling it.
    WrittenBeforeWait,
    /// A load overwrites its own base, or that of a load that is replayed with it.
    BaseOverwritten,
    /// A load or the preload reaches outside the segment, or a scalar load is misaligned.
    OutsideSegment,
    /// Bytes are read that no argument in the metadata covers, so HIP does not copy them.
    NotInMetadata,
    /// The descriptor allocates fewer registers than are used or filled.
    RegisterCount,
    /// The count of user registers is illegal, or disagrees with what is enabled.
    UserRegisters,
    /// The fallback header does not leave what firmware with preload would.
    Header,
    /// A register or a store is not shown to have the claimed value.
    WrongValue,
    /// The code does something that the checker cannot follow, so nothing is proved.
    NotFollowed,
}

/// One breach of a rule.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fault {
    /// The rule.
    pub rule: Rule,
    /// Where and how it is broken.
    pub detail: String,
}

/// Everything that is wrong with one kernel.
#[derive(Clone)]
pub struct Faults {
    /// The kernel's name and chip.
    pub kernel: String,
    /// At least one fault.
    pub list: Vec<Fault>,
}

impl Rule {
    pub(crate) fn broken(self, detail: String) -> Fault {
        Fault { rule: self, detail }
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:", self.kernel)?;
        self.list.iter().try_for_each(|Fault { rule, detail }| write!(f, "\n  {rule:?}: {detail}"))
    }
}

/// The same as `Display`, so that `unwrap` prints a readable list.
impl fmt::Debug for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Faults {}
