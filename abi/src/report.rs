//! Layouts and plans as text for people.

use crate::{
    Input, Kind, LaunchValue, Layout, Leaf, Location, Plan, RegisterFile, Shape, Slot, State, Step,
};
use core::fmt::{self, Display, Formatter, Write};

/// The way to a leaf, such as `t.dims[2]`.
#[derive(Clone, Copy)]
struct LeafName<'a> {
    layout: &'a Layout<'a>,
    leaf: usize,
}

impl<'a> LeafName<'a> {
    /// Walks to the leaf, and returns its type. `step` also gets the type that it leaves, if any.
    fn walk(&self, mut step: impl FnMut(Step<'a>, Option<&'a Shape<'a>>)) -> &'a Shape<'a> {
        let slot = &self.layout.slots[self.leaf];
        let Some(mut rest) = self.leaf.checked_sub(LaunchValue::COUNT) else {
            let (name, shape) = LaunchValue::LEAVES[self.leaf];
            step(Step::Field(name), None);
            return shape;
        };
        let mut params = self.layout.signature.params;
        while rest >= params[0].shape.leaves {
            rest -= params[0].shape.leaves;
            params = &params[1..];
        }
        step(Step::Field(params[0].name), None);
        let mut shape = params[0].shape;
        loop {
            match shape.kind {
                Kind::Array { .. } if slot.leaf == Leaf::Bytes && slot.size == shape.size => {
                    return shape;
                }
                Kind::Array { element, .. } => {
                    step(Step::Index(rest / element.leaves), Some(shape));
                    (shape, rest) = (element, rest % element.leaves);
                }
                Kind::Struct { fields, .. } | Kind::Enum(fields) => {
                    let after = fields.partition_point(|field| field.first_leaf <= rest);
                    let field = &fields[after - 1];
                    step(Step::Field(field.name), Some(shape));
                    (shape, rest) = (field.shape, rest - field.first_leaf);
                }
                Kind::Leaf(_) | Kind::Builtin(_) => return shape,
            }
        }
    }
}

impl Display for LeafName<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut result = Ok(());
        self.walk(|step, from| {
            result = result.and_then(|()| match step {
                Step::Index(index) => write!(f, "[{index}]"),
                Step::Field(name) | Step::Method(name) => {
                    write!(f, "{}{name}", if from.is_none() { "" } else { "." })
                }
            });
        });
        result
    }
}

impl Display for Shape<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::Array { element, len } => write!(f, "[{element}; {len}]"),
            _ if self.element.is_empty() => f.write_str(self.name),
            _ if self.name == "slice" => write!(f, "&[{}]", self.element),
            _ => write!(f, "{}<{}>", self.name, self.element),
        }
    }
}

impl<'a> Layout<'a> {
    /// The name of a leaf, such as `t.dims[2]`.
    pub fn name(&self, leaf: usize) -> impl Display {
        LeafName { layout: self, leaf }
    }

    /// The type that has a leaf as its field or element, if any does, and the leaf's own.
    pub fn shapes(&self, leaf: usize) -> (Option<&Shape<'_>>, &Shape<'_>) {
        let mut holder = None;
        let own = LeafName { layout: self, leaf }.walk(|_, from| holder = from);
        (holder, own)
    }

    /// The leaves that the host writes, by offset.
    pub(crate) fn packed(&self) -> impl Iterator<Item = (usize, &'a Slot)> {
        let slots = self.slots;
        let after = move |last: Option<_>| {
            let keys = slots.iter().enumerate().filter(|(_, slot)| slot.is_packed());
            keys.map(|(leaf, slot)| (slot.offset, slot.bit, leaf))
                .filter(|&key| Some(key) > last)
                .min()
        };
        core::iter::successors(after(None), move |&key| after(Some(key)))
            .map(move |(_, _, leaf)| (leaf, &slots[leaf]))
    }
}

/// Writes `value`, then spaces up to `width`.
pub(crate) fn column(f: &mut Formatter<'_>, value: impl Display, width: usize) -> fmt::Result {
    struct Count(usize);
    impl Write for Count {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0 += text.chars().count();
            Ok(())
        }
    }
    let mut count = Count(0);
    write!(count, "{value}")?;
    write!(f, "{value}{:1$}", "", width.saturating_sub(count.0).max(1))
}

impl Display for Layout<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {} bytes\n  offset  size  type        value",
            self.signature.name,
            self.size()
        )?;
        for (leaf, slot) in self.packed() {
            write!(f, "\n  {:>6}  ", slot.offset.0)?;
            match slot.bit {
                Some(bit) => write!(f, "bit {bit} ")?,
                None => write!(f, "{:>4}  ", slot.size)?,
            }
            let name = LeafName { layout: self, leaf };
            column(f, name.walk(|_, _| ()), 12)?;
            write!(f, "{name}")?;
            if slot.state == State::Shared {
                write!(f, ", shared with {}", self.name(slot.leader))?;
            }
        }
        let mut heading = "\n  unused:";
        for (leaf, slot) in self.slots.iter().enumerate().skip(LaunchValue::COUNT) {
            if slot.state == State::Dropped {
                write!(f, "{heading} {}", self.name(leaf))?;
                heading = ",";
            }
        }
        for block in (0..).map_while(|n| self.signature.block(n)) {
            write!(f, "\n  workgroup memory: {}", self.signature.params[block.param].name)?;
            match block.bytes {
                Some((start, end)) => write!(f, " at {start}..{end}")?,
                None => f.write_str(", sized at launch")?,
            }
        }
        Ok(())
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Location::Registers { file, first, shift, bits } => {
                f.write_str(match file {
                    RegisterFile::Scalar => "s",
                    RegisterFile::Vector => "v",
                    RegisterFile::Trap => "ttmp",
                })?;
                match (shift + bits).div_ceil(32) {
                    1 => write!(f, "{first}")?,
                    count => write!(f, "[{first}:{}]", first + count - 1)?,
                }
                match self.mask() {
                    _ if shift == 0 && bits.is_multiple_of(32) => Ok(()),
                    Some(mask) if shift + bits <= 64 => write!(f, " & {mask:#x}"),
                    _ => write!(f, " bits {shift}..{}", shift + bits),
                }
            }
            Location::General { register, byte } => write!(f, "r{register}.{byte}"),
            Location::Kernarg(offset) => write!(f, "kernarg + {}", offset.0),
            Location::Packet(offset) => write!(f, "packet + {}", offset.0),
            Location::Constant(value) => write!(f, "constant {value}"),
            Location::Computed(source) => write!(f, "from {source}"),
            Location::Nowhere => f.write_str("nowhere"),
        }
    }
}

impl Display for Plan<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(payload) = self.payload() {
            return payload.fmt(f);
        }
        let Plan { layout, entry } = self;
        let loads = entry.load_count();
        write!(f, "{} on {}: ", layout.signature.name, entry.target)?;
        if entry.reads_in_place() {
            write!(f, "{} bytes of parameters, read in place", layout.size())?;
        } else {
            write!(
                f,
                "{} of {} dwords preloaded, {loads} {}",
                entry.preloaded().0,
                entry.frame.end.dwords().0,
                if loads == 1 { "load" } else { "loads" },
            )?;
        }
        let mut row = |location: Location, offset: Option<usize>, name: &dyn Display| {
            match offset {
                Some(offset) => write!(f, "\n  {offset:>6}  ")?,
                None => write!(f, "\n{:10}", "")?,
            }
            column(f, location, 18)?;
            write!(f, "{name}")
        };
        for (leaf, slot) in layout.packed() {
            row(entry.locate(slot), Some(slot.offset.0), &layout.name(leaf))?;
        }
        for (input, name) in Input::ALL {
            if entry.frame.inputs.has(input) {
                row(entry.locate_input(input), None, &name)?;
            }
        }
        for (index, block) in entry.blocks().enumerate() {
            for load in block.loads() {
                write!(
                    f,
                    "\n  block {index}: {} of bytes {}..{}",
                    load.mnemonic,
                    load.offset.0,
                    load.end().0
                )?;
            }
        }
        Ok(())
    }
}
