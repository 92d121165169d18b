//! The kernels that the benchmarks time.

use crate::device;
use crate::kernels::{CASES, Outcome, Size};

#[test]
fn each_gives_the_expected_result() -> Outcome {
    for case in CASES {
        let workload = (case.workload)(Size::Small);
        for mut run in [workload.on_device(&device())?, workload.on_rayon()] {
            workload.check(&mut *run).map_err(|error| format!("{}: {error}", case.name))?;
        }
    }
    Ok(())
}
