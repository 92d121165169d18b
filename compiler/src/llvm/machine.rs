//! Target machines and their data layouts.

use super::module::{Buffer, ModuleRef};
use super::{Bool, Module, Type, c_string, take_message};
use crate::Result;
use std::ffi::c_char;
use std::ptr::null_mut;

handle!(BackEnd {
    fn machine(triple: *const c_char, cpu: *const c_char, features: *const c_char, level: u32, relocation: u32, model: u32) -> MachineRef = LLVMCreateTargetMachine;
});

handle!(MachineRef {
    fn dispose() = LLVMDisposeTargetMachine;
    fn triple() -> *mut c_char = LLVMGetTargetMachineTriple;
    fn new_data_layout() -> DataLayout = LLVMCreateTargetDataLayout;
    fn emit(module: ModuleRef, kind: u32, error: *mut *mut c_char, out: *mut Option<Buffer>) -> Bool = LLVMTargetMachineEmitToMemoryBuffer;
});

handle!(DataLayout {
    fn dispose() = LLVMDisposeTargetData;
    fn byte_order() -> u32 = LLVMByteOrder;
    fn pointer_size() -> u32 = LLVMPointerSize;
    pub fn stride(of: Type) -> u64 = LLVMABISizeOfType;
    pub fn store_size(of: Type) -> u64 = LLVMStoreSizeOfType;
    pub fn field_offset(of: Type, field: u32) -> u64 = LLVMOffsetOfElement;
});

impl DataLayout {
    pub(super) fn is_little_endian_64(self) -> bool {
        const LITTLE_ENDIAN: u32 = 1;
        self.byte_order() == LITTLE_ENDIAN && self.pointer_size() == 8
    }
}

pub(crate) struct Machine(pub(super) MachineRef, DataLayout);

impl Machine {
    pub fn new(triple: &str, cpu: &str) -> Result<Self> {
        Self::with_features(triple, cpu, "")
    }

    pub fn with_features(triple: &str, cpu: &str, features: &str) -> Result<Self> {
        const AGGRESSIVE: u32 = 3;
        const POSITION_INDEPENDENT: u32 = 2;
        let (triple, mut found, mut error) = (c_string(triple), None, null_mut());
        call!(LLVMGetTargetFromTriple(triple.as_ptr() => *const c_char, &mut found => *mut Option<BackEnd>, &mut error => *mut *mut c_char) -> Bool);
        let back_end = found.ok_or_else(|| take_message(error))?;
        let raw = back_end.machine(
            triple.as_ptr(),
            c_string(cpu).as_ptr(),
            c_string(features).as_ptr(),
            AGGRESSIVE,
            POSITION_INDEPENDENT,
            0,
        );
        Ok(Self(raw, raw.new_data_layout()))
    }

    /// The same machine with another layout, which it can optimise for and not emit.
    pub fn with_data_layout(mut self, layout: &str) -> Self {
        self.1.dispose();
        self.1 =
            call!(LLVMCreateTargetData(c_string(layout).as_ptr() => *const c_char) -> DataLayout);
        self
    }

    pub fn data_layout(&self) -> DataLayout {
        self.1
    }

    /// Gives `module` this machine's triple and data layout.
    pub fn adopt(&self, module: &Module<'_>) {
        module.raw.set_triple(c_string(&take_message(self.0.triple())).as_ptr());
        module.raw.set_data_layout(self.1);
    }

    pub fn emit_object(&self, module: &Module<'_>) -> Result<Vec<u8>> {
        const OBJECT_FILE: u32 = 1;
        self.emit(module, OBJECT_FILE)
    }

    pub fn emit_assembly(&self, module: &Module<'_>) -> Result<Vec<u8>> {
        const ASSEMBLY_FILE: u32 = 0;
        self.emit(module, ASSEMBLY_FILE)
    }

    fn emit(&self, module: &Module<'_>, kind: u32) -> Result<Vec<u8>> {
        let (mut error, mut out) = (null_mut(), None);
        let failed = self.0.emit(module.raw, kind, &mut error, &mut out).get();
        let bytes = out.map(Buffer::into_bytes).unwrap_or_default();
        if failed {
            return Err(take_message(error));
        }
        module.context.check().map(|()| bytes)
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.1.dispose();
        self.0.dispose();
    }
}
