//! Values that a kernel gets without the caller passing them.

use crate::{Leaf, Shape};

/// A kind of built-in parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    /// The work-item's position in the grid.
    GlobalId,
    /// The work-item's position in its workgroup.
    LocalId,
    /// The workgroup's position in the grid.
    WorkgroupId,
    /// The cluster's position in the grid.
    ClusterId,
    /// Work-items in a workgroup.
    WorkgroupSize,
    /// Workgroups in the grid.
    WorkgroupCount,
    /// Work-items in the grid.
    GridSize,
    /// The work-item's position in its wave.
    LaneId,
    /// Work-items in a wave.
    WaveSize,
    /// The launch's number in its queue.
    DispatchId,
    /// The address of the launch's packet.
    DispatchPtr,
    /// The address of the queue.
    QueuePtr,
    /// Bytes of scratch memory for each work-item.
    ScratchSize,
    /// The workgroup, whose items run the body's phases together.
    Group,
    /// A block of workgroup memory.
    Shared,
    /// A block of workgroup memory whose size the launch sets.
    SharedSlice,
}

/// A value that the hardware provides. The number is an axis: 0, 1 or 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The work-item's position in its workgroup.
    LocalId(usize),
    /// The workgroup's position in the grid.
    WorkgroupId(usize),
    /// The cluster's position in the grid.
    ClusterId(usize),
    /// The work-item's position in its wave.
    LaneId,
    /// Work-items in a wave.
    WaveSize,
    /// The launch's number in its queue.
    DispatchId,
    /// The address of the launch's packet.
    DispatchPtr,
    /// The address of the queue.
    QueuePtr,
    /// Bytes of scratch memory for each work-item.
    ScratchSize,
}

impl Input {
    /// Every input, with its name.
    pub const ALL: [(Input, &'static str); 15] = [
        (Input::LocalId(0), "local id x"),
        (Input::LocalId(1), "local id y"),
        (Input::LocalId(2), "local id z"),
        (Input::WorkgroupId(0), "workgroup id x"),
        (Input::WorkgroupId(1), "workgroup id y"),
        (Input::WorkgroupId(2), "workgroup id z"),
        (Input::ClusterId(0), "cluster id x"),
        (Input::ClusterId(1), "cluster id y"),
        (Input::ClusterId(2), "cluster id z"),
        (Input::LaneId, "lane id"),
        (Input::WaveSize, "wave size"),
        (Input::DispatchId, "dispatch id"),
        (Input::DispatchPtr, "dispatch pointer"),
        (Input::QueuePtr, "queue pointer"),
        (Input::ScratchSize, "scratch size"),
    ];

    #[inline(always)]
    const fn bit(self) -> u32 {
        1 << match self {
            Input::LocalId(axis) => axis,
            Input::WorkgroupId(axis) => 3 + axis,
            Input::ClusterId(axis) => 6 + axis,
            Input::LaneId => 9,
            Input::WaveSize => 10,
            Input::DispatchId => 11,
            Input::DispatchPtr => 12,
            Input::QueuePtr => 13,
            Input::ScratchSize => 14,
        }
    }
}

/// The inputs that a kernel asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inputs(pub(crate) u32);

impl Inputs {
    /// No inputs.
    pub const NONE: Self = Self(0);

    /// These and `input`.
    pub const fn with(self, input: Input) -> Self {
        Self(self.0 | input.bit())
    }

    /// Whether `input` is among them.
    #[inline(always)]
    pub const fn has(self, input: Input) -> bool {
        self.0 & input.bit() != 0
    }
}

/// A value that the launcher packs beside the arguments, if the kernel needs it. These are the
/// first leaves of every layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaunchValue {
    /// The length of every `Each`.
    Items,
    /// How far `Each` extends along axis 0 or 1 of a grid with several dimensions.
    Extent(usize),
    /// Work-items in a workgroup along an axis, when that is not a constant.
    WorkgroupSize(usize),
    /// Workgroups along an axis.
    WorkgroupCount(usize),
    /// Bytes in the block of workgroup memory whose size the launch sets.
    WorkgroupMemory,
}

impl LaunchValue {
    /// The name and type of each, in leaf order.
    pub(crate) const LEAVES: &'static [(&'static str, &'static Shape<'static>)] = {
        const U16: &Shape<'_> = &Shape::leaf::<u16>("u16", Leaf::Number);
        const U32: &Shape<'_> = &Shape::leaf::<u32>("u32", Leaf::Number);
        &[
            ("(items)", &Shape::leaf::<u64>("length", Leaf::Number)),
            ("(extent x)", U32),
            ("(extent y)", U32),
            ("(workgroup size x)", U16),
            ("(workgroup size y)", U16),
            ("(workgroup size z)", U16),
            ("(workgroups x)", U32),
            ("(workgroups y)", U32),
            ("(workgroups z)", U32),
            ("(workgroup memory)", U32),
        ]
    };

    /// The number of launch values, and so the first argument's leaf.
    pub const COUNT: usize = Self::LEAVES.len();

    /// Its index among a layout's slots.
    #[inline(always)]
    pub const fn leaf(self) -> usize {
        match self {
            LaunchValue::Items => 0,
            LaunchValue::Extent(axis) => 1 + axis,
            LaunchValue::WorkgroupSize(axis) => 3 + axis,
            LaunchValue::WorkgroupCount(axis) => 6 + axis,
            LaunchValue::WorkgroupMemory => 9,
        }
    }
}
