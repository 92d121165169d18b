//! How many work-items a launch asks for.

/// One to three sizes: a `usize`, or an array or a tuple of them. The first axis varies fastest.
pub trait Extent {
    /// The sizes, with 1 for each axis that has none.
    fn xyz(self) -> [usize; 3];
}

macro_rules! extents {
    ($($type:ty: $pattern:pat => $xyz:expr,)*) => {$(
        impl Extent for $type {
            #[inline]
            fn xyz(self) -> [usize; 3] {
                let $pattern = self;
                $xyz
            }
        }
    )*};
}

extents! {
    usize: x => [x, 1, 1],
    [usize; 1]: [x] => [x, 1, 1],
    [usize; 2]: [x, y] => [x, y, 1],
    [usize; 3]: xyz => xyz,
    (usize, usize): (x, y) => [x, y, 1],
    (usize, usize, usize): (x, y, z) => [x, y, z],
}

/// The work-items of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Grid {
    pub(crate) size: [usize; 3],
    pub(crate) counts_workgroups: bool,
    pub(crate) workgroup: Option<[usize; 3]>,
    pub(crate) memory: usize,
}

impl Grid {
    /// At least this many work-items, rounded up to whole workgroups.
    #[inline]
    pub fn cover(items: impl Extent) -> Self {
        Self { size: items.xyz(), counts_workgroups: false, workgroup: None, memory: 0 }
    }

    /// Exactly this many workgroups.
    #[inline]
    pub fn workgroups(count: impl Extent) -> Self {
        Self { counts_workgroups: true, ..Self::cover(count) }
    }

    /// The workgroup size, for a kernel with `workgroup = dynamic`. It is 256 by default.
    #[inline]
    pub fn workgroup(self, size: impl Extent) -> Self {
        Self { workgroup: Some(size.xyz()), ..self }
    }

    /// The bytes of workgroup memory for a kernel's `Shared<[T]>` parameter.
    #[inline]
    pub fn workgroup_memory(self, bytes: usize) -> Self {
        Self { memory: bytes, ..self }
    }
}
