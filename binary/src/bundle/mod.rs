//! Kernel bundles: kernels of this project, with all that another program needs to launch them.
//!
//! A program embeds each of its kernels as a bundle too, which is how [`read`](crate::read) finds
//! them. `docs/bundles.md` describes the format.

mod container;
mod layout;
mod objects;

pub(crate) use container::embedded;
pub use container::{VERSION, is_bundle};
pub use layout::same_type;

use crate::{Access, Kind};
use serde::{Deserialize, Serialize};

/// What a bundle holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    /// In the order in which they were added.
    pub kernels: Vec<Kernel>,
    /// The formats of the lines that they can print.
    pub formats: Vec<PrintFormat>,
}

/// One kernel, or one instance of a generic one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    /// Such as `saxpy` or `map<f32, 4>`.
    pub name: String,
    /// The module in which its code was built.
    pub module: String,
    /// Its name in its code objects.
    pub symbol: String,
    /// Its parameters, workgroup and options, as `Signature::encode` writes them.
    #[serde(with = "serde_bytes")]
    pub signature: Vec<u8>,
    /// The bytes of its arguments.
    pub size: usize,
    /// Its layout: each value that the launcher packs, in declared order.
    pub values: Vec<Value>,
    /// Its workgroup size, unless the launch chooses it.
    pub workgroup: Option<[u32; 3]>,
    /// The bytes of workgroup memory that it declares.
    pub workgroup_memory: usize,
    /// The name and value of each of its const parameters.
    pub constants: Vec<(String, String)>,
    /// The name and value of each option that it was built with.
    pub options: Vec<(String, String)>,
    /// Its code for each target.
    pub code: Vec<Code>,
    /// Where it can panic: the cause, the file and the line.
    pub faults: Vec<(String, String, u32)>,
}

/// A value in the kernarg segment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Value {
    /// Its path, such as `t.dims[2]`.
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub type_name: String,
    /// What it holds.
    pub kind: Kind,
    /// What the kernel may do with the memory that it points to.
    pub access: Option<Access>,
    /// Its first byte.
    pub offset: usize,
    /// Its size in bytes.
    pub size: usize,
    /// Its alignment.
    pub align: usize,
    /// Its bit of that byte, if one bit is all that it takes.
    pub bit: Option<u8>,
}

/// A kernel's code for one target.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Code {
    /// Such as `gfx942`.
    pub target: String,
    /// An HSA ELF file, PTX text or SPIR-V.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Which value arrives in which register, as a plan displays it. A program embeds none.
    pub plan: String,
    /// How a driver fills the payload, on an Intel target. A program embeds none.
    pub patches: Vec<Patch>,
}

/// An entry of an Intel target's patch list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    /// What it holds, such as `Buffer`.
    pub kind: String,
    /// The index of the OpenCL parameter.
    pub index: usize,
    /// Where its bytes are in the payload.
    pub offset: usize,
    /// Where they are in the kernarg segment.
    pub source: usize,
    /// Its index in the binding table, or in the table of samplers.
    pub binding: Option<usize>,
}

/// The format of a `println!`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PrintFormat {
    /// The number by which a kernel refers to it.
    pub number: u64,
    /// The format string.
    pub text: String,
    /// The name of each value, which is empty for a positional one.
    pub names: Vec<String>,
}

impl Kernel {
    /// Its module and its name.
    pub fn path(&self) -> String {
        format!("{}::{}", self.module, self.name)
    }
}
