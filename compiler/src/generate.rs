//! Takes one kernel's IR through each family of GPU that is wanted.

use crate::library::Libraries;
use crate::llvm::{Linkage, Machine, Module, Value};
use crate::{Code, Doing, FaultSite, Object, Result, Toolchain, amd, nvidia, spirv};
use kernarg_abi::intel::Parameters;
use kernarg_abi::{Family, Frame, Layout, Target};

/// What is the same for a kernel on every target.
pub(crate) struct Kernel {
    pub symbol: String,
    pub frame: Frame,
    /// The segment, as OpenCL takes it.
    pub parameters: Parameters,
    /// Where any family's body can fault.
    pub faults: Vec<FaultSite>,
    /// The family whose body is being prepared.
    pub family: Family,
    pub libraries: Libraries,
    pub prints: bool,
}

/// How one family's code is made.
pub(crate) struct Generator {
    /// Simplifies the body once for all of the family's chips, and adds to the kernel's faults.
    pub prepare: fn(&Module<'_>, &mut Kernel) -> Result<()>,
    /// Turns a copy of that body into a code object.
    pub compile: fn(Module<'_>, &Kernel, Target, &Toolchain) -> Result<Vec<u8>>,
}

fn generator(family: Family) -> &'static Generator {
    match family {
        Family::Amd => &amd::GENERATOR,
        Family::Nvidia => &nvidia::GENERATOR,
        Family::Spirv => &spirv::GENERATOR,
    }
}

/// `at_stage` hears what is about to be done, so that a crash in LLVM can be explained.
pub(crate) fn code(
    module: &Module<'_>,
    (name, layout): (&str, &Layout<'_>),
    targets: &[Target],
    toolchain: &Toolchain,
    at_stage: impl Fn(&str) -> Result<()>,
) -> Result<Code> {
    let (family, libraries) = (Family::Amd, toolchain.libraries.clone());
    let mut kernel = Kernel {
        symbol: symbol(name),
        frame: layout.frame,
        parameters: Parameters::of(layout),
        faults: Vec::new(),
        prints: false,
        family,
        libraries,
    };
    // A constant in the expansion refuses these targets, unless the kernel asks to skip them.
    let targets: Vec<_> =
        targets.iter().copied().filter(|it| it.has_images() || !layout.has_images()).collect();
    let families = targets.chunk_by(|a, b| a.family() == b.family());
    at_stage("while optimising it")?;
    let bodies = families.clone().map(|targets| {
        let body = module.clone();
        kernel.family = targets[0].family();
        (generator(kernel.family).prepare)(&body, &mut kernel).map(|()| body)
    });
    let (bodies, mut objects) = (bodies.collect::<Result<Vec<_>>>()?, Vec::new());
    for (targets, body) in families.zip(&bodies) {
        for &target in targets {
            let stage = format!("for {target}");
            at_stage(&stage)?;
            let compile = generator(target.family()).compile;
            let bytes = compile(body.clone(), &kernel, target, toolchain).doing(stage)?;
            objects.push(Object { target: target.to_string(), bytes });
        }
    }
    Ok(Code { symbol: kernel.symbol, objects, faults: kernel.faults, used: kernel.libraries.used })
}

/// A name that every family's assembler takes.
fn symbol(name: &str) -> String {
    const RESERVED_IN_PTX: [&str; 4] = ["_", "WARP_SZ", "function_name", "inlined_at"];
    let symbol = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if RESERVED_IN_PTX.contains(&&*symbol) { symbol + "_" } else { symbol }
}

impl Kernel {
    /// Links a family's IR around the body, and marks all for inlining into the entry. Returns that.
    pub fn enclose(&self, body: &Module<'_>, ir: &str, machine: &Machine) -> Result<Value> {
        let around = body.context.parse_text(ir)?;
        machine.adopt(&around);
        body.link(around)?;
        let entry = body.function(&self.symbol).ok_or("the kernel's entry was not linked")?;
        for function in body.functions().filter(|&it| it != entry && !it.is_declaration()) {
            function.set_linkage(Linkage::Internal);
            function.add_attributes(&["alwaysinline"]);
        }
        Ok(entry)
    }
}
