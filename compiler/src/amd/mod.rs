//! Code objects for AMD GPUs.

mod entry;
mod schedule;

use crate::llvm::{Context, Linkage, Machine, Module};
use crate::{Doing, FaultSite, Result, Toolchain, ir};
use kernarg_abi::{Entry, Frame, Target};
use kernarg_binary::Descriptor;

const TRIPLE: &str = "amdgcn-amd-amdhsa";
const CONSTANT_SPACE: u32 = 4;

/// A kernel's body, simplified once for all chips.
pub(crate) struct Body<'c> {
    module: Module<'c>,
    frame: Frame,
    pub symbol: String,
    pub faults: Vec<FaultSite>,
}

impl<'c> Body<'c> {
    pub fn new(module: Module<'c>, name: &str, frame: Frame) -> Result<Self> {
        let machine = Machine::new(TRIPLE, Target::Gfx942.name())?;
        let faults = ir::prepare(&module, &machine, &frame, CONSTANT_SPACE)?;
        ir::read_from_registers(&module, ir::body(&module)?, frame.lazy_end);
        let symbol =
            name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        Ok(Self { module, frame, symbol, faults })
    }

    pub fn compile(&self, target: Target, toolchain: &Toolchain) -> Result<Vec<u8>> {
        let (plan, machine) =
            (Entry { target, frame: self.frame }, Machine::new(TRIPLE, target.name())?);
        let module = self.module.clone();
        let entry = module.context.parse_text(&entry::module(
            &plan,
            &self.symbol,
            !self.faults.is_empty(),
        ))?;
        machine.adopt(&entry);
        module.link(entry)?;
        let kernel = module.function(&self.symbol).ok_or("the kernel's entry was not linked")?;
        for function in
            module.functions().filter(|&function| function != kernel && !function.is_declaration())
        {
            function.set_linkage(Linkage::Internal);
            function.add_attributes(&["alwaysinline"]);
        }
        module.run_passes("always-inline,globaldce,default<O3>,function(sink)", Some(&machine))?;
        schedule::defer_loads(module.context, kernel);
        for attribute in entry::attributes_that_disable(&plan) {
            kernel.remove_attribute(&attribute);
        }
        module.verify()?;
        let mut code_object = toolchain.link(&machine.emit_object(&module)?)?;
        self.reconcile(&plan, &mut code_object)?;
        Ok(code_object)
    }

    /// Checks that the descriptor asks the hardware for what the plan says.
    fn reconcile(&self, plan: &Entry, code_object: &mut [u8]) -> Result<()> {
        let mut descriptor =
            Descriptor::find(code_object, &self.symbol).doing("reading it back")?;
        // LLVM 22 writes the count in five bits.
        if plan.user_sgprs() == 32 && descriptor.user_sgprs() == 0 {
            descriptor.set_user_sgprs(32, code_object);
        }
        // Flat access to scratch takes two more registers, and LLVM loads what they displace.
        let extra = 2 * usize::from(descriptor.has_flat_scratch_init());
        let user_sgprs = (plan.user_sgprs() + extra).min(plan.target.chip().user_sgprs);
        let preloaded =
            plan.preloaded().0 - (plan.user_sgprs() + extra - user_sgprs).min(plan.preloaded().0);
        let planned = [self.frame.end.0, preloaded, user_sgprs];
        let built =
            [descriptor.kernarg_size(), descriptor.preloaded_dwords(), descriptor.user_sgprs()];
        if built != planned {
            return Err(format!(
                "LLVM gave it {built:?} kernarg bytes, preloaded dwords and user registers, and the plan says {planned:?}"
            ));
        }
        Ok(())
    }
}

pub(crate) fn assemble(
    context: &Context,
    source: &str,
    target: Target,
    toolchain: &Toolchain,
) -> Result<Vec<u8>> {
    let (module, machine) =
        (context.parse_text(entry::VERSION_FLAG)?, Machine::new(TRIPLE, target.name())?);
    machine.adopt(&module);
    module.set_assembly(source);
    toolchain.link(&machine.emit_object(&module)?)
}
