//! Products of generic parameters, and what a constant rules out.

use crate::device;
use kernarg::abi::{Location, Workgroup};
use kernarg::prelude::*;
use std::ops::Mul;

#[kernel(workgroup = 64 * N, targets(gfx942, gfx11, gfx12, nvidia), instances(N = 1..=2, T = [f32, u8]))]
fn power<T: Mul<Output = T> + Copy, const N: usize>(id: GlobalId, x: &[T], mut y: Each<T>) {
    (0..N).for_each(|_| *y = *y * x[id.x()]);
}

#[test]
fn instances_are_listed_and_launched_at_run_time() {
    let names = |instances: &[_]| instances.iter().map(ToString::to_string).collect::<Vec<_>>();
    assert_eq!(names(&power::<u8, 2>::instances()), ["power<u8, 1>", "power<u8, 2>"]);
    let device = Device::cpu();
    let (x, instances) = (device.upload(&[3.0]).unwrap(), power::<f32, 1>::instances());
    assert_eq!(instances.len(), 2);
    for instance in instances {
        let n: usize = instance.argument("N").unwrap().parse().unwrap();
        assert_eq!(
            instance.layout.frame.workgroup,
            Workgroup::Fixed { size: [64 * n, 1, 1], dimensions: 1 }
        );
        let mut y = device.upload(&[2.0]).unwrap();
        (instance.launch)(&device, Grid::cover(1), &x, &mut y).unwrap();
        assert_eq!(y.to_vec().unwrap(), [2.0 * 3_f32.powi(n as i32)]);
        let own = [power::<f32, 1>::code_object, power::<f32, 2>::code_object][n - 1];
        assert_eq!(instance.code_object(Target::Gfx942), own(Target::Gfx942));
    }
}

#[derive(Clone, Copy, KernelArg)]
struct Terms {
    pub scale: f32,
    pub shift: f32,
}

#[kernel(instances(BIAS = [false, true], MODE = [0]))]
fn epilogue<const BIAS: bool, const MODE: u32>(
    id: GlobalId,
    bias: &[f32],
    terms: Terms,
    mut y: Each<f32>,
) {
    let added = if BIAS && id.x() < 9 { bias[id.x()] } else { 0.0 };
    if MODE == 0 { *y = *y * terms.scale + added } else { *y += terms.shift }
}

#[test]
fn what_a_constant_rules_out_is_not_preloaded() {
    let preloaded = |plan: kernarg::Plan<'_>, name| {
        let slots = plan.layout.param(name).iter();
        slots
            .map(|slot| matches!(plan.locate(slot), Location::Registers { .. }))
            .collect::<Vec<_>>()
    };
    let plan = epilogue::<false, 0>::plan(Target::Gfx942);
    assert_eq!(
        [preloaded(plan, "bias"), preloaded(plan, "terms")],
        [[false, false], [true, false]]
    );
    let plan = epilogue::<true, 0>::plan(Target::Gfx942);
    assert_eq!([preloaded(plan, "bias"), preloaded(plan, "terms")], [[true, true], [true, false]]);
    let plan = epilogue::<true, 1>::plan(Target::Gfx942);
    assert_eq!(preloaded(plan, "terms"), [false, true]);

    let device = device();
    let (bias, terms) = (device.upload(&[5.0]).unwrap(), Terms { scale: 3.0, shift: 1.0 });
    let results = epilogue::<false, 0>::instances().into_iter().map(|instance| {
        let mut y = device.upload(&[2.0]).unwrap();
        (instance.launch)(&device, Grid::cover(1), &bias, terms, &mut y).unwrap();
        y.to_vec().unwrap()[0]
    });
    assert_eq!(results.collect::<Vec<_>>(), [6.0, 11.0]);
}
