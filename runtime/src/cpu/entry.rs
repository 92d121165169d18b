//! The loops around a body, compiled once for each instruction set.

use crate::geometry::Geometry;
use kernarg_abi::{Builtin, LaunchValue, Workgroup};
use kernarg_device::{Item, Kernel, Planned, Segment, Unpacker};
use std::cell::Cell;
use std::ops::Range;

/// One launch.
#[derive(Debug)]
pub(crate) struct Task<'a> {
    pub geometry: &'a Geometry,
    pub id: u64,
}

/// Runs a range of workgroups, and if it unwinds says in which item.
pub(crate) type Entry = unsafe fn(&Segment, &Task<'_>, Range<usize>, &Cell<[usize; 3]>);

macro_rules! instruction_sets {
    ($($variant:ident $name:literal [$($feature:tt)*])*) => {
        #[derive(Clone, Copy)]
        pub(super) enum Isa {
            $(#[cfg(target_arch = "x86_64")] $variant,)*
            Baseline,
        }

        impl Isa {
            /// A debug build vectorises nothing, and is spared the copies.
            #[inline]
            pub fn best() -> Self {
                $(#[cfg(target_arch = "x86_64")]
                if !cfg!(debug_assertions) $(&& std::arch::is_x86_feature_detected!($feature))* {
                    return Self::$variant;
                })*
                Self::Baseline
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(#[cfg(target_arch = "x86_64")] Self::$variant => $name,)*
                    Self::Baseline => std::env::consts::ARCH,
                }
            }
        }

        /// # Safety
        ///
        /// The segment and the task are `K`'s, and nothing else runs these workgroups.
        pub(crate) unsafe fn entry<K: Kernel>(segment: &Segment, task: &Task<'_>, groups: Range<usize>, fault: &Cell<[usize; 3]>) {
            match Isa::best() {
                $(#[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
                Isa::$variant => {
                    $(#[target_feature(enable = $feature)])*
                    unsafe fn with<K: Kernel>(segment: &Segment, task: &Task<'_>, groups: Range<usize>, fault: &Cell<[usize; 3]>) {
                        // SAFETY: as for `entry`.
                        unsafe { run::<K>(segment, task, groups, fault) }
                    }
                    // SAFETY: the CPU has these features.
                    unsafe { with::<K>(segment, task, groups, fault) }
                })*
                // SAFETY: as for this function.
                _ => unsafe { run::<K>(segment, task, groups, fault) },
            }
        }
    };
}

instruction_sets! {
    Avx512 "AVX-512" ["avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl" "bmi1" "bmi2" "lzcnt" "popcnt"]
    Avx2 "AVX2" ["avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt"]
}

/// Names an item if its body unwinds. That costs nothing until it does.
struct Witness<'a>([usize; 3], &'a Cell<[usize; 3]>);

impl Drop for Witness<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.1.set(self.0);
    }
}

/// Neighbouring workgroups run as one long row, unless the body can tell them apart.
#[inline(always)]
unsafe fn run<K: Kernel>(
    segment: &Segment,
    task: &Task<'_>,
    mut groups: Range<usize>,
    fault: &Cell<[usize; 3]>,
) {
    let (layout, count) = (Planned::<K>::LAYOUT, task.geometry.count);
    let sees_workgroups = const {
        K::SIGNATURE.takes(Builtin::LocalId)
            || K::SIGNATURE.takes(Builtin::WorkgroupId)
            || K::SIGNATURE.takes(Builtin::ClusterId)
    };
    // SAFETY: the caller vouches for the segment.
    let start = unsafe {
        Unpacker::new(layout, segment.as_ptr(), Item { dispatch_id: task.id, ..Item::FIRST })
    };
    let size = if let Workgroup::Fixed { size, .. } = layout.frame.workgroup {
        size
    } else {
        task.geometry.workgroup
    };
    while !groups.is_empty() {
        let workgroup = [
            groups.start % count[0],
            groups.start / count[0] % count[1],
            groups.start / count[0] / count[1],
        ];
        let joined = if sees_workgroups { 1 } else { groups.len().min(count[0] - workgroup[0]) };
        groups.start += joined;
        let first = workgroup[0] * size[0];
        for local_z in 0..size[2] {
            for local_y in 0..size[1] {
                let [y, z] = [workgroup[1] * size[1] + local_y, workgroup[2] * size[2] + local_z];
                let (mut end, mut row) = (first + joined * size[0], 0);
                if layout.has(LaunchValue::Extent(0)) {
                    let [width, height] =
                        [0, 1].map(|axis| start.launch_value(LaunchValue::Extent(axis)));
                    row = (z * height + y).saturating_mul(width);
                    end = if y < height { end.min(width) } else { 0 };
                }
                if layout.has(LaunchValue::Items) {
                    end = end.min(start.launch_value(LaunchValue::Items).saturating_sub(row));
                }
                for x in first..end {
                    let mut from = start.clone();
                    let (global, local) = ([x, y, z], [x - first, local_y, local_z]);
                    from.item = Item {
                        global,
                        local,
                        workgroup,
                        cluster: workgroup,
                        linear: row.wrapping_add(x),
                        ..start.item
                    };
                    let witness = Witness(global, fault);
                    // SAFETY: each item comes once, and is within every `Each`.
                    unsafe { K::run(&mut from) };
                    std::mem::forget(witness);
                }
            }
        }
    }
}
