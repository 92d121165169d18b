//! Follows the body's uses into the parameters' types, to order the leaves and find unused ones.

use crate::flatten::has_one_length;
use crate::layout::Draft;
use crate::text::same_text;
use crate::{
    Builtin, Claims, Hint, Input, Kind, LaunchValue, Order, Shape, State, Step, Use, Workgroup,
};

/// The axes `start..end`.
type Axes = (usize, usize);

impl Draft<'_> {
    pub const fn rank(&mut self) {
        let (params, uses) = (self.signature.params, self.signature.uses);
        each!(index in 0, params.len() => {
            if matches!(params[index].hint, Hint::Preload) {
                let first = self.first_leaf(index);
                each!(leaf in first, first + params[index].shape.leaves => { self.push(leaf) });
            }
        });
        if self.has_each {
            self.rank_each_guard();
        }
        each!(index in 0, uses.len() => {
            if !uses[index].untaken {
                self.follow(&uses[index]);
            }
        });
        each!(index in 0, params.len() => {
            // The entry needs these whether or not the body does.
            if let Kind::Builtin(builtin) = params[index].shape.kind
                && (self.signature.opaque
                    || matches!(builtin, Builtin::Group | Builtin::Shared | Builtin::SharedSlice))
            {
                self.ask(builtin, (0, 3));
            }
        });
        self.rank_untaken();
        let keep_all = self.signature.opaque || matches!(self.signature.order, Order::Declared);
        each!(leaf in LaunchValue::COUNT, self.slots.len() => {
            if keep_all || !matches!(self.slots[leaf].state, State::Dropped) {
                self.push(leaf);
            }
        });
    }

    /// Makes lazy what only untaken code uses. It still travels, in case that code is taken after all.
    const fn rank_untaken(&mut self) {
        let (uses, last_taken) = (self.signature.uses, self.last_ranked);
        each!(index in 0, uses.len() => {
            if uses[index].untaken {
                self.follow(&uses[index]);
            }
        });
        let mut leaf =
            if last_taken == Self::END { self.first_ranked } else { self.slots[last_taken].next };
        while leaf != Self::END {
            self.slots[leaf].hint = Hint::Lazy;
            leaf = self.slots[leaf].next;
        }
    }

    /// Whether an item runs at all is decided before anything else.
    const fn rank_each_guard(&mut self) {
        self.push(LaunchValue::Items.leaf());
        let planar = self.has_several_dimensions();
        let cooperative = self.signature.takes(Builtin::Group);
        let owner = if cooperative { Builtin::WorkgroupId } else { Builtin::GlobalId };
        self.ask(owner, (0, if planar { 3 } else { 1 }));
        if planar {
            self.push(LaunchValue::Extent(0).leaf());
            self.push(LaunchValue::Extent(1).leaf());
        }
    }

    /// A use that a macro hides is missed here, and still reads right: the launch then refuses a grid
    /// with a second dimension.
    const fn has_several_dimensions(&self) -> bool {
        let signature = self.signature;
        let mut found = matches!(signature.workgroup, Workgroup::Fixed { dimensions: 2.., .. });
        each!(index in 0, signature.params.len() => {
            found |= signature.params[index].shape.claims.has(Claims::PLANAR);
        });
        each!(index in 0, signature.uses.len() => {
            let Use { param, path, .. } = signature.uses[index];
            found |= has_axes(signature.params[param].shape) && axes(path).1 > 1;
        });
        found
    }

    const fn follow(&mut self, used: &Use<'_>) {
        let (mut shape, mut first) =
            (self.signature.params[used.param].shape, self.first_leaf(used.param));
        if let Kind::Builtin(builtin) = shape.kind {
            return self.ask(builtin, axes(used.path));
        }
        let mut followed = 0;
        each!(index in 0, used.path.len() => {
            match (used.path[index], shape.kind) {
                (Step::Field(name), _) => {
                    let Some(field) = shape.field(name) else { break };
                    if !field.public {
                        self.keep(first, shape.leaves);
                    }
                    (shape, first) = (field.shape, first + field.first_leaf);
                }
                (Step::Index(at), Kind::Array { element, len }) if at < len && !shape.is_long_array() => {
                    (shape, first) = (element, first + at * element.leaves);
                }
                (Step::Method(name), _) if has_one_length(shape) && same_text(name, "len") => {
                    return self.push(first + 1);
                }
                _ => break,
            }
            followed += 1;
        });
        if !used.if_memory || followed < used.path.len() && shape.points {
            self.use_whole(shape, first);
        }
    }

    /// Stops leaves from being dropped, without ranking them.
    const fn keep(&mut self, first: usize, leaves: usize) {
        // A struct's every private field asks for this, so it is done once.
        if leaves == 0 || self.slots[first].kept >= leaves {
            return;
        }
        self.slots[first].kept = leaves;
        each!(leaf in first, first + leaves => { self.store(leaf) });
    }

    const fn store(&mut self, leaf: usize) {
        if matches!(self.slots[leaf].state, State::Dropped) {
            self.slots[leaf].state = State::Stored;
        }
    }

    const fn use_whole(&mut self, shape: &Shape<'_>, first: usize) {
        if shape.leaves == 0 {
            return;
        }
        match shape.kind {
            Kind::Array { element, len } if !shape.flat => each!(index in 0, len => {
                self.use_whole(element, first + index * element.leaves);
            }),
            Kind::Struct { fields, .. } | Kind::Enum(fields) => each!(index in 0, fields.len() => {
                self.use_whole(fields[index].shape, first + fields[index].first_leaf);
            }),
            _ => {
                if matches!(shape.kind, Kind::Array { .. }) {
                    self.keep_together(shape, first);
                }
                each!(leaf in first, first + shape.leaves => { self.push(leaf) });
            }
        }
    }

    const fn push(&mut self, leaf: usize) {
        if self.slots[leaf].ranked {
            return;
        }
        self.store(leaf);
        (self.slots[leaf].ranked, self.slots[leaf].next) = (true, Self::END);
        match self.last_ranked {
            Self::END => self.first_ranked = leaf,
            last => self.slots[last].next = leaf,
        }
        self.last_ranked = leaf;
    }

    const fn ask(&mut self, builtin: Builtin, (start, end): Axes) {
        each!(axis in start, end => {
            match builtin {
                Builtin::GlobalId => {
                    self.ask(Builtin::LocalId, (axis, axis + 1));
                    self.enable(Input::WorkgroupId(axis));
                    self.ask(Builtin::WorkgroupSize, (axis, axis + 1));
                }
                Builtin::LocalId => match self.signature.workgroup {
                    Workgroup::Fixed { size, .. } if size[axis] == 1 => {}
                    _ => self.enable(Input::LocalId(axis)),
                },
                Builtin::WorkgroupId => self.enable(Input::WorkgroupId(axis)),
                Builtin::ClusterId => self.enable(Input::ClusterId(axis)),
                Builtin::WorkgroupSize => {
                    if matches!(self.signature.workgroup, Workgroup::Dynamic) {
                        self.push(LaunchValue::WorkgroupSize(axis).leaf());
                    }
                }
                Builtin::WorkgroupCount => self.push(LaunchValue::WorkgroupCount(axis).leaf()),
                Builtin::GridSize => {
                    self.ask(Builtin::WorkgroupCount, (axis, axis + 1));
                    self.ask(Builtin::WorkgroupSize, (axis, axis + 1));
                }
                Builtin::Group | Builtin::Shared | Builtin::SharedSlice => {
                    // A fault names its work-item.
                    self.enable(Input::WorkgroupId(0));
                    self.ask(Builtin::LocalId, (axis, axis + 1));
                    self.ask(Builtin::WorkgroupSize, (axis, axis + 1));
                    if matches!(builtin, Builtin::SharedSlice) {
                        self.push(LaunchValue::WorkgroupMemory.leaf());
                    }
                }
                Builtin::LaneId => self.enable(Input::LaneId),
                Builtin::WaveSize => self.enable(Input::WaveSize),
                Builtin::DispatchId => self.enable(Input::DispatchId),
                Builtin::DispatchPtr => self.enable(Input::DispatchPtr),
                Builtin::QueuePtr => self.enable(Input::QueuePtr),
                Builtin::ScratchSize => {
                    self.enable(Input::ScratchSize);
                    self.enable(Input::DispatchPtr);
                }
            }
        });
    }

    const fn enable(&mut self, input: Input) {
        self.inputs = self.inputs.with(input);
    }
}

const fn has_axes(shape: &Shape<'_>) -> bool {
    use Builtin::{
        ClusterId, GlobalId, GridSize, LocalId, WorkgroupCount, WorkgroupId, WorkgroupSize,
    };
    matches!(
        shape.kind,
        Kind::Builtin(
            GlobalId
                | LocalId
                | WorkgroupId
                | ClusterId
                | WorkgroupSize
                | WorkgroupCount
                | GridSize
        )
    )
}

/// The axes that a use of a built-in can read. `x`, `y` and `z` are inherent methods that take
/// `self`, so no trait can stand in for them.
const fn axes(path: &[Step<'_>]) -> Axes {
    match path {
        [Step::Method(name)] => match name.as_bytes() {
            b"x" => (0, 1),
            b"y" => (1, 2),
            b"z" => (2, 3),
            _ => (0, 3),
        },
        _ => (0, 3),
    }
}
