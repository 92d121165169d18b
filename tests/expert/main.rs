//! `kernarg::expert` gives the same results on the device that `KERNARG_DEVICE` names as on the host.

mod arithmetic;
mod data;
mod instances;
mod matrix;
mod ptx;
mod raw;
#[path = "../support/mod.rs"]
mod support;
mod tuning;
mod waves;

use kernarg::prelude::*;

fn device() -> Device {
    Device::best().unwrap()
}

/// Seeded words.
fn words(len: usize) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| random.u32(..)).collect()
}

#[track_caller]
fn assert_fails_with<T: std::fmt::Debug>(result: kernarg::Result<T>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}
