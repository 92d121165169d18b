//! Kernels with `#[assembly]`: their machine code on every chip, and their results on the device
//! that `KERNARG_DEVICE` names.

#[path = "../../examples/assembly/kernels.rs"]
mod examples;

use crate::assembler::TOOLCHAIN;
use crate::support;
use examples::{matmul, saxpy};
use kernarg::__private::{Launch, Planned};
use kernarg::abi::State;
use kernarg::prelude::*;
use kernarg_checker::{Stored, Value};
use kernarg_compiler::assembly::Bodies;

#[derive(Clone, Copy, KernelArg)]
pub struct Tile {
    pub unused: u64,
    pub byte: u8,
    pub flag: bool,
    pub half: u16,
    pub dims: [u32; 3],
}

type Long = (u64, u64, u64, u64, u64, u64, u64);

/// What the probes store, a dword each: a value, and which of its dwords.
const STORED: [(&str, usize); 12] = [
    ("t.dims[2]", 0),
    ("t.byte", 0),
    ("t.flag", 0),
    ("t.half", 0),
    ("long.0", 1),
    ("long.1", 0),
    ("long.2", 1),
    ("long.3", 0),
    ("long.4", 1),
    ("long.5", 0),
    ("long.6", 1),
    ("t.byte", 0),
];

macro_rules! probes {
    ($($name:ident($($options:tt)*) $loading:literal;)*) => {$(
        #[kernel(workgroup = 1, $($options)*)]
        #[assembly(amd, $loading, r"
            .vgpr zero
            .macro put value, index
              v_mov_b32 v[8 + \index], \value
            .endm
            .reserve v[8:19]
              put {t.dims[2]}, 0
              put {t.byte}, 1
              put {t.flag}, 2
              put {t.half}, 3
            .release t
              put {long.0:hi}, 4
              put {long.1:lo}, 5
              put {long.2:hi}, 6
              put {long.3:lo}, 7
              put {long.4:hi}, 8
              put {long.5:lo}, 9
              put {long.6:hi}, 10
            .release long
              put {t.byte}, 11
              v_mov_b32 {zero}, 0
              global_store_dwordx4 {zero}, v[8:11], {out}
              global_store_dwordx4 {zero}, v[12:15], {out} offset:16
              global_store_dwordx4 {zero}, v[16:19], {out} offset:32
        ")]
        unsafe fn $name(t: Tile, long: Long, out: *mut u32) {
            let small = [t.dims[2], t.byte.into(), t.flag.into(), t.half.into()];
            let long = [long.0 >> 32, long.1, long.2 >> 32, long.3, long.4 >> 32, long.5, long.6 >> 32];
            let values = small.into_iter().chain(long.map(|value| value as u32)).chain([t.byte.into()]);
            // SAFETY: `out` has room for them.
            values.enumerate().for_each(|(index, value)| unsafe { out.add(index).write(value) });
        }
    )*};
}

probes! {
    eager() ".loading eager";
    on_demand() ".loading on_demand";
    unpreloaded(preload = false) ".loading on_demand";
    declared(layout = "c") ".loading eager";
}

/// Says which body ran.
#[kernel(workgroup = 1, instances(u8, f32))]
#[assembly(AMD, "v_mov_b32 v1, 1", include_str!("store.s"))]
#[assembly(gfx9, gfx1100, "v_mov_b32 v1, 2", include_str!("store.s"))]
#[assembly(gfx950, "v_mov_b32 v1, 3", include_str!("store.s"))]
unsafe fn chosen<T: Plain>(value: T, out: *mut u32);

/// Each chip that has a body, with the checker's reading of its code.
fn read<K: Launch>() -> Vec<(Target, kernarg_checker::Kernel)> {
    let Some(objdump) = support::tool("llvm-objdump-22") else { return Vec::new() };
    let (bodies, layout) = (Bodies::decode(K::ASSEMBLY).unwrap(), Planned::<K>::LAYOUT);
    let build = |&target| {
        let (body, embedded) = (bodies.for_target(target)?, K::code().unwrap().object(target));
        let found = embedded.map(|bytes| kernarg_binary::read(bytes).unwrap().remove(0));
        let symbol = found.as_ref().map_or("any", |object| &object.kernels[0].name);
        let bytes = body.build(layout, symbol, target, &TOOLCHAIN).unwrap();
        assert_eq!(embedded, K::TARGETS.contains(&target).then_some(&*bytes), "{target}");
        Some((target, bytes))
    };
    let (targets, objects): (Vec<_>, Vec<_>) = Target::AMD.iter().filter_map(build).unzip();
    assert!(!targets.is_empty());
    let objects: Vec<_> = objects.iter().map(Vec::as_slice).collect();
    let kernels = kernarg_checker::read_all(&objdump, &objects).unwrap();
    targets.into_iter().zip(kernels.into_iter().flatten()).collect()
}

#[test]
fn the_examples_break_no_rule_on_any_chip() {
    for (target, kernel) in read::<saxpy>().into_iter().chain(read::<matmul>()) {
        kernel.check().unwrap_or_else(|faults| panic!("{} on {target}: {faults}", kernel.name()));
    }
}

fn prove_probe<K: Launch>() {
    let layout = Planned::<K>::LAYOUT;
    let claim = |(index, (path, dword)): (usize, (&str, usize))| {
        let argument = layout.argument(path).unwrap();
        let value = match argument.bit {
            Some(bit) => Value::bit(argument.offset.0, bit),
            None => Value::bytes(argument.offset.0 + 4 * dword, argument.size.min(4)),
        };
        Stored { offset: 4 * index, value: value.zero_extended(32) }
    };
    let claims: Vec<_> = STORED.into_iter().enumerate().map(claim).collect();
    let out = layout.param("out")[0].offset.0;
    for (target, kernel) in read::<K>() {
        kernel.prove_stores(out, &claims).unwrap_or_else(|faults| panic!("{target}: {faults}"));
        let wrong = Stored { offset: 4, ..claim((0, STORED[0])) };
        assert!(kernel.prove_stores(out, &[wrong]).is_err(), "a false claim was proved");
    }
}

#[test]
fn probes_store_what_the_host_packs_on_every_chip_from_both_entries() {
    prove_probe::<eager>();
    prove_probe::<on_demand>();
    prove_probe::<unpreloaded>();
    prove_probe::<declared>();
}

#[test]
fn the_most_specific_body_is_chosen_for_each_instance() {
    let instances = [
        (read::<chosen<u8>>(), chosen::<u8>::LAYOUT),
        (read::<chosen<f32>>(), chosen::<f32>::LAYOUT),
    ];
    for (kernels, layout) in instances {
        let (out, value) = (layout.param("out")[0].offset.0, layout.param("value")[0]);
        for (target, kernel) in kernels {
            let body = match target {
                Target::Gfx950 => 3,
                Target::Gfx908 | Target::Gfx90a | Target::Gfx942 | Target::Gfx1100 => 2,
                _ => 1,
            };
            let claims = [
                Stored { offset: 0, value: Value::constant(body).zero_extended(32) },
                Stored {
                    offset: 4,
                    value: Value::bytes(value.offset.0, value.size).zero_extended(32),
                },
            ];
            kernel.prove_stores(out, &claims).unwrap_or_else(|faults| panic!("{target}: {faults}"));
        }
    }
}

#[test]
fn the_assembly_ranks_the_layout_and_rust_serves_the_other_chips() {
    assert_eq!(eager::LAYOUT.param("t")[0].state, State::Dropped);
    // Only the assembly names it.
    assert!(matmul::LAYOUT.argument("m").is_ok());
    for &target in matmul::TARGETS {
        assert!(matmul::code_object(target).is_some(), "{target}");
    }
}

#[test]
fn without_a_rust_body_only_its_chips_have_code() {
    assert!(Target::NVIDIA.iter().all(|&target| chosen::<u8>::code_object(target).is_none()));
    // SAFETY: the launch is refused.
    let launch =
        unsafe { chosen::launch(&Device::cpu(), Grid::cover(1), 1_u8, std::ptr::null_mut()) };
    assert!(launch.unwrap_err().to_string().contains("no Rust body"));
}

#[test]
fn probes_return_their_arguments() {
    let device = Device::best().unwrap();
    let tile = Tile { unused: 1, byte: 0xf2, flag: true, half: 0xf003, dims: [4, 5, 6] };
    let long = [1, 2, 3, 4, 5, 6, 7].map(|index| (10 + index) << 32 | (20 + index)).into();
    for launch in [eager::launch, on_demand::launch, unpreloaded::launch, declared::launch] {
        let mut out = device.zeros::<u32>(12).unwrap();
        // SAFETY: `out` has room for what it stores.
        unsafe { launch(&device, Grid::cover(1), tile, long, out.as_mut_ptr()).unwrap() };
        assert_eq!(out.to_vec().unwrap(), [6, 0xf2, 1, 0xf003, 11, 22, 13, 24, 15, 26, 17, 0xf2]);
    }
}

#[test]
fn the_examples_agree_with_the_host_at_ragged_sizes() {
    let device = Device::best().unwrap();
    let values = |len| (0..len).map(|at| (at * 5 % 13) as f32).collect::<Vec<_>>();
    let (x, mut y) = (device.upload(&values(300)).unwrap(), device.upload(&[1.0; 257]).unwrap());
    // SAFETY: `x` is longer than `y`.
    unsafe { saxpy::launch(&device, Grid::cover(257), 2.0, &x, &mut y).unwrap() };
    assert_eq!(y.to_vec().unwrap(), Vec::from_iter(values(257).iter().map(|x| 1.0 + 2.0 * x)));

    for sizes @ [m, n, k] in [[1, 1, 1], [16, 32, 16], [17, 3, 35]] {
        let (left, right) = (values(m * k), values(k * n));
        let [a, b] = [&left, &right].map(|matrix| device.upload(matrix).unwrap());
        let (mut c, grid) = (device.zeros(m * n).unwrap(), Grid::cover([n, m]));
        let [rows, columns, depth] = sizes.map(|size| size as u32);
        // SAFETY: the matrices have these sizes.
        unsafe { matmul::launch(&device, grid, rows, columns, depth, &a, &b, &mut c).unwrap() };
        let element = |at| (0..k).map(|i| left[at / n * k + i] * right[i * n + at % n]).sum();
        assert_eq!(c.to_vec().unwrap(), (0..m * n).map(element).collect::<Vec<f32>>());
    }
}
