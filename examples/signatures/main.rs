//! Three kernels with long signatures, as inference libraries have. Each is run and checked, and
//! its arguments on gfx942 are shown beside those of the same kernel in HIP, compiled by clang.

mod copy;
mod gather;
mod plans;
mod rotary;
#[path = "../support/mod.rs"]
mod support;

use kernarg::prelude::*;
use support::{Arguments, Outcome};

const TARGET: Target = Target::Gfx942;

/// Between -1 and 1.
fn numbers(len: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..len).map(|_| 2.0 * random.f32() - 1.0).collect()
}

fn main() -> Outcome {
    let tokens = Arguments::<1>::parse("signatures [TOKENS]").size(0, 1000);
    let device = Device::best()?;
    rotary::check(&device, tokens)?;
    gather::check(&device, tokens)?;
    copy::check(&device, tokens)?;
    println!("Three kernels are right for {tokens} tokens on {device}");

    let clang = plans::compile_with_clang()?;
    if clang.is_none() {
        println!("Install clang to see its plans too");
    }
    for (plan, ours) in [
        (rotary::rotary::plan(TARGET), rotary::rotary::code_object(TARGET)),
        (gather::paged_gather::plan(TARGET), gather::paged_gather::code_object(TARGET)),
        (copy::strided_copy::plan(TARGET), copy::strided_copy::code_object(TARGET)),
    ] {
        let name = plan.layout.signature.name;
        let ours = ours.ok_or_else(|| format!("add {TARGET} to KERNARG_TARGETS to see plans"))?;
        let mut columns = vec![plans::of_kernarg(ours, plan)?];
        columns.extend(clang.as_deref().map(|file| plans::of_clang(file, name)).transpose()?);
        println!("\n{name} on {TARGET}");
        plans::print_side_by_side(&columns);
    }
    Ok(())
}
