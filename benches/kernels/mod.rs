//! Ten kernels in safe Rust, each with its inputs, its expected result, a rayon loop, and the same
//! algorithm in OpenCL C. Benchmarks include this module, and tests run it at the small size.
#![allow(dead_code, reason = "each program uses a part")]

pub mod gfx942;
pub mod machine_code;
pub mod opencl;
pub mod problem;
pub mod timing;

pub use problem::{Outcome, Run, Workload};

use kernarg::Target;

/// Which of a kernel's two problems.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// Fits in a core's caches, and fills no whole number of workgroups.
    Small,
    Large,
}

/// One kernel.
pub struct Case {
    pub name: &'static str,
    /// Defines a kernel of this name. It takes the scalars, the inputs and the output.
    pub opencl: &'static str,
    pub code_object: fn(Target) -> Option<&'static [u8]>,
    pub workload: fn(Size) -> Box<dyn Workload>,
}

macro_rules! cases {
    ($($name:ident)*) => {
        pub const CASES: &[Case] = &[$(Case {
            name: stringify!($name),
            opencl: concat!(include_str!("collectives.cl"), include_str!(concat!(stringify!($name), ".cl"))),
            code_object: $name::$name::code_object,
            workload: |size| Box::new($name::problem(size)),
        }),*];
    };
}

pub mod histogram;
pub mod mandelbrot;
pub mod nbody;
pub mod product;
pub mod reduction;
pub mod saxpy;
pub mod scan;
pub mod softmax;
pub mod stencil;
pub mod transpose;

cases!(saxpy reduction scan histogram stencil transpose product softmax nbody mandelbrot);

impl Size {
    fn pick(self, small: usize, large: usize) -> usize {
        if self == Self::Small { small } else { large }
    }
}

/// Seeded numbers from 0 to 1.
fn floats(len: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| random.f32()).collect()
}
