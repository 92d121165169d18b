//! Write GPU kernels in stable Rust, and launch them.
//!
//! ```
//! use kernarg::prelude::*;
//!
//! #[kernel]
//! fn saxpy(id: GlobalId, a: f32, x: &[f32], mut y: Each<f32>) {
//!     *y += a * x[id.x()];
//! }
//!
//! fn main() -> kernarg::Result<()> {
//!     let device = Device::best()?;
//!     let x = device.upload(&[1.0_f32; 1000])?;
//!     let mut y = device.upload(&[2.0_f32; 1000])?;
//!     saxpy::launch(&device, Grid::cover(1000), 3.0, &x, &mut y)?;
//!     assert_eq!(y.to_vec()?, [5.0; 1000]);
//!     println!("{}", saxpy::plan(Target::Gfx942));
//!     Ok(())
//! }
//! ```

// The derive's expansion names this crate.
extern crate self as kernarg;

mod backend;
mod buffer;
#[cfg(feature = "bundle")]
pub mod bundle;
mod code;
mod cpu;
mod device;
mod discover;
mod error;
mod event;
#[cfg(feature = "foreign")]
mod foreign;
mod geometry;
mod gpu;
mod graph;
mod grid;
mod instances;
mod launch;
#[cfg(feature = "opencl")]
mod opencl;
mod order;
#[cfg(feature = "barriers")]
pub mod port;
mod prepared;
mod print;
mod record;
#[cfg(feature = "resources")]
mod resources;
mod stream;
mod tensor;
mod texture;

pub use buffer::{Buffer, Pinned};
pub use device::{Device, Info};
pub use error::{Error, Result};
pub use event::Event;
pub use graph::Graph;
pub use grid::{Extent, Grid};
pub use instances::Instance;
pub use kernarg_abi as abi;
pub use kernarg_abi::{Layout, Plan, Target};
pub use kernarg_device::api::*;
pub use kernarg_macros::{KernelArg, instantiate, kernel, println};
pub use prepared::Prepared;
pub use print::dropped_lines;
#[cfg(feature = "resources")]
pub use resources::Resources;
pub use stream::Stream;
pub use tensor::{Tensor, TensorHost};
pub use texture::Texture;

/// What most programs need.
pub mod prelude {
    pub use crate::{Buffer, Device, Graph, Grid, Stream, Target, Tensor, Texture};
    pub use kernarg_device::prelude::*;
    pub use kernarg_macros::{KernelArg, kernel};
}

/// What the macros' expansions name.
#[doc(hidden)]
pub mod __private {
    pub use crate::code::{Built, Code, FaultSite, Instance, Launch, Stub};
    #[cfg(feature = "foreign")]
    pub use crate::foreign::Foreign;
    pub use crate::instances::{Arguments, gather, offer};
    pub use crate::launch::launch;
    pub use crate::record::KernelRecord;
    /// Whether `#[kernel(barriers)]` can run on the CPU.
    pub const HAS_BARRIERS: bool = cfg!(feature = "barriers");
    pub use inventory::submit;
    pub use std::vec::Vec;
    /// What `println!` names.
    pub mod printing {
        pub use crate::print::{Format, line};
        pub use kernarg_device::hook::{effect, is_gpu};
        pub use kernarg_device::print::{Printable, send};
    }
    pub use kernarg_abi::*;
    pub use kernarg_device::gpu::Export;
    pub use kernarg_device::{
        BuiltinParam, Kernel, KernelArg, Packer, Planned, Unpacker, fixed_workgroup,
    };
    pub use kernarg_device::{Checked, Plain};
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/arguments.md")]
struct ArgumentsPage;

#[cfg(all(doctest, feature = "half"))]
#[doc = include_str!("../../docs/expert.md")]
struct ExpertPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/back-ends.md")]
struct BackEndsPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/assembly.md")]
struct AssemblyPage;

#[cfg(all(doctest, feature = "bundle"))]
#[doc = include_str!("../../docs/foreign.md")]
#[doc = include_str!("../../docs/bundles.md")]
struct FilePages;

#[cfg(doctest)]
#[doc = include_str!("../../docs/kernels.md")]
struct KernelsPage;

#[cfg(all(doctest, feature = "barriers"))]
#[doc = include_str!("../../docs/porting.md")]
struct PortingPage;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

#[cfg(all(doctest, feature = "half"))]
#[doc = include_str!("../../docs/bodies.md")]
struct BodiesPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/intel.md")]
struct IntelPage;
