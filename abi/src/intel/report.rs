//! A payload as text for people.

use super::{Patch, Payload, locate_input};
use crate::Input;
use crate::report::column;
use core::fmt::{self, Display, Formatter};

impl Display for Payload<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (layout, patches, loads) = (self.layout, self.patches(), self.load_count());
        write!(
            f,
            "{} on {}: {} bytes from r{}, {} inline, {loads} {}",
            layout.signature.name,
            self.target,
            self.size(),
            self.first_register(),
            self.inline_bytes(),
            if loads == 1 { "load" } else { "loads" },
        )?;
        for (leaf, slot) in layout.packed() {
            let Some(&Patch { kind, offset, source, binding, .. }) = patches.holding(slot) else {
                continue;
            };
            if kind.payload_bytes() > 0 {
                write!(f, "\n  {:>6}  ", offset + slot.offset.0 - source)?;
                column(f, self.locate_in(&patches, slot), 18)?;
            } else {
                write!(f, "\n{:28}", "")?;
            }
            write!(f, "{}", layout.name(leaf))?;
            binding.into_iter().try_for_each(|index| write!(f, ", binding {index}"))?;
        }
        for (input, name) in Input::ALL {
            if layout.frame.inputs.has(input) {
                write!(f, "\n{:10}", "")?;
                column(f, locate_input(self.target, input), 18)?;
                f.write_str(name)?;
            }
        }
        Ok(())
    }
}
