//! Builds a kernel for every combination of its parameters, and picks the fastest on this device.

use kernarg::expert::unroll_by;
use kernarg::prelude::*;

/// Adds up each row of `x`, with `ITEMS` work-items that take `RUN` values at a time.
#[kernel(workgroup = ITEMS, instances(ITEMS = [64, 256], RUN = [1, 4, 16]))]
fn row_sums<const ITEMS: usize, const RUN: usize>(
    mut group: Group,
    id: WorkgroupId,
    x: &[f32],
    width: usize,
    mut sums: PerGroup<f32>,
) {
    let row = &x[id.x() * width..][..width];
    let sum = group.sum(0..width.div_ceil(RUN), |_, run| {
        let mut sum = 0.0;
        unroll_by::<RUN>(run * RUN..width.min((run + 1) * RUN), |at| sum += row[at]);
        sum
    });
    group.set(&mut sums, sum);
}

fn main() -> kernarg::Result<()> {
    let device = Device::best()?;
    let (rows, width) = (64, 4099);
    let x = device.upload(&vec![0.5; rows * width])?;
    let mut timed = Vec::new();
    for instance in row_sums::<64, 1>::instances() {
        let mut sums = device.zeros(rows)?;
        let mut run = || (instance.launch)(&device, Grid::workgroups(rows), &x, width, &mut sums);
        // The first launch loads the code.
        run()?;
        let start = device.event()?;
        run()?;
        let time = device.event()?.since(&start)?;
        assert_eq!(sums.to_vec()?, vec![0.5 * width as f32; rows]);
        println!("{instance:18} {time:?}");
        timed.push((time, instance));
    }
    if let Some((_, fastest)) = timed.iter().min_by_key(|(time, _)| *time) {
        println!("the fastest on {} is {fastest}", device.info().chip);
    }
    Ok(())
}
