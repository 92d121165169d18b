//! Recording and replaying many small launches.

use crate::{Outcome, Table, keep};
use kernarg::prelude::*;
use std::hint::black_box;

/// Launches in a graph, and elements in a launch.
const SIZES: [(usize, usize); 3] = [(3, 100), (5000, 100), (50, 3000)];

#[kernel]
pub fn add(amount: u32, mut value: Each<u32>) {
    *value = value.wrapping_add(amount);
}

pub fn time(device: &Device, table: &mut Table) -> Outcome {
    for (launches, len) in SIZES {
        let (mut buffer, mut values) = (device.zeros(len)?, vec![0_u32; len]);
        let mut record = || -> Outcome<Graph> {
            let mut graph = Graph::new();
            for _ in 0..launches {
                graph.record(add::prepare(device, Grid::cover(len), 1, &mut buffer)?);
            }
            Ok(graph)
        };
        table.time(&format!("record {launches} launches"), &mut || keep(record()?), None)?;
        let (mut graph, mut replays) = (record()?, 0);
        table.time(
            &format!("replay {launches} launches of {len} items"),
            &mut || {
                replays += 1;
                Ok(graph.replay(device).and_then(|()| device.synchronize())?)
            },
            Some(("loops", &mut || {
                for _ in 0..launches {
                    black_box(&mut values).iter_mut().for_each(|it| *it = it.wrapping_add(1));
                }
                Ok(())
            })),
        )?;
        assert_eq!(buffer.to_vec()?, vec![(replays * launches) as u32; len]);
    }
    Ok(())
}
