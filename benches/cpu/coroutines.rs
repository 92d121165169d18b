//! What it costs to call barriers by hand: one tree reduction on coroutines, and in phases.

use crate::kernels::problem::Problem;
use crate::kernels::timing::least_times;
use crate::kernels::{Outcome, Workload, reduction};
use kernarg::port::barrier;
use kernarg::prelude::*;

const ITEMS: usize = 1 << 18;
const LEVELS: usize = 8;

#[kernel(barriers)]
unsafe fn ported(
    id: GlobalId,
    local: LocalId,
    sums: Shared<[f32; 256]>,
    x: &[f32],
    out: Scatter<f32>,
) {
    let (sums, item) = (sums.as_raw(), local.x());
    // SAFETY: every item comes to each barrier, and they part the writes from the reads.
    unsafe {
        (*sums)[item] = x[id.x()];
        for level in (0..LEVELS).rev() {
            barrier();
            if item < 1 << level {
                (*sums)[item] += (*sums)[item + (1 << level)];
            }
        }
        if item == 0 {
            out.set(id.x() / 256, (*sums)[0]);
        }
    }
}

#[kernel]
fn phased(
    mut group: Group,
    id: WorkgroupId,
    mut sums: Shared<[f32; 256]>,
    x: &[f32],
    mut out: PerGroup<f32>,
) {
    group.phase((&mut sums, &x[id.x() * 256..]), |_, (sum, value)| *sum = *value);
    for level in (0..LEVELS).rev() {
        let (mut low, high) = sums.split_at_mut(1 << level);
        group.phase((&mut low, &high[..]), |_, (sum, other)| *sum += other);
    }
    group.set(&mut out, sums[0]);
}

pub fn report(device: &Device) -> Outcome {
    let on_coroutines = Problem {
        // SAFETY: the input fills whole workgroups.
        launch: |on, grid, _, inputs, out| unsafe { ported::launch(on, grid, &inputs[0], out) },
        ..reduction::of_len(ITEMS)
    };
    let in_phases = Problem {
        launch: |on, grid, _, inputs, out| phased::launch(on, grid, &inputs[0], out),
        ..reduction::of_len(ITEMS)
    };
    let mut runs = [on_coroutines.on_device(device)?, in_phases.on_device(device)?];
    runs.iter_mut().try_for_each(|run| in_phases.check(&mut **run))?;
    let times = least_times(&mut runs)?;
    let each = times[0] * 1e6 * device.info().compute_units as f64 / (ITEMS * LEVELS) as f64;
    println!(
        "coroutines: a tree reduction of {ITEMS} floats takes {:.3}, and {:.3} in phases; \
         {each:.1} ns of a core for each item and barrier",
        times[0], times[1]
    );
    Ok(())
}
