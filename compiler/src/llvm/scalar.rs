//! What it takes to rewrite arithmetic on one type as arithmetic on another.

use super::builder::{BuilderRef, Name, UNNAMED};
use super::module::ModuleRef;
use super::{Block, Bool, Builder, Module, Opcode, Type, TypeKind, Value, take_message};
use std::ffi::c_char;

numbered!(Predicate {
    Equal = 32, NotEqual = 33, Above = 34, AtLeast = 35, Below = 36, AtMost = 37,
    SignedAbove = 38, SignedAtLeast = 39, SignedBelow = 40, SignedAtMost = 41
});

impl Type {
    pub fn undefined(self) -> Value {
        call!(LLVMGetUndef(self => Type) -> Value)
    }

    /// The width of an integer type.
    pub fn bits(self) -> Option<u32> {
        (self.kind() == TypeKind::Integer).then(|| call!(LLVMGetIntTypeWidth(self => Type) -> u32))
    }
}

impl Value {
    pub fn predicate(self) -> Predicate {
        call!(LLVMGetICmpPredicate(self => Value) -> Predicate)
    }

    /// The block from which a `phi` takes an operand.
    pub fn incoming_block(self, index: u32) -> Block {
        call!(LLVMGetIncomingBlock(self => Value, index => u32) -> Block)
    }

    /// Whether an atomic orders no other access.
    pub fn is_relaxed(self) -> bool {
        const MONOTONIC: u32 = 2;
        call!(LLVMGetOrdering(self => Value) -> u32) <= MONOTONIC
    }

    /// Whether the operands of an `or` have no bit in common.
    pub fn is_disjoint(self) -> bool {
        call!(LLVMGetIsDisjoint(self => Value) -> Bool).get()
    }

    /// How the IR spells it.
    pub fn spelling(self) -> String {
        take_message(call!(LLVMPrintValueToString(self => Value) -> *mut c_char))
    }
}

impl Builder {
    pub fn cast(&self, opcode: Opcode, value: Value, to: Type) -> Value {
        call!(LLVMBuildCast(self.0 => BuilderRef, opcode => Opcode, value => Value, to => Type, UNNAMED => Name) -> Value)
    }

    /// Truncates an integer, or extends it with zeros.
    pub fn resize(&self, value: Value, to: Type) -> Value {
        call!(LLVMBuildIntCast2(self.0 => BuilderRef, value => Value, to => Type, Bool(0) => Bool, UNNAMED => Name) -> Value)
    }

    pub fn freeze(&self, value: Value) -> Value {
        call!(LLVMBuildFreeze(self.0 => BuilderRef, value => Value, UNNAMED => Name) -> Value)
    }

    pub fn test(&self, predicate: Predicate, left: Value, right: Value) -> Value {
        call!(LLVMBuildICmp(self.0 => BuilderRef, predicate => Predicate, left => Value, right => Value, UNNAMED => Name) -> Value)
    }

    pub fn store_aligned(&self, value: Value, pointer: Value, align: u32) {
        call!(LLVMBuildStore(self.0 => BuilderRef, value => Value, pointer => Value) -> Value)
            .set_alignment(align);
    }

    /// What an atomic load reads, by an `or` with zero.
    pub fn read_atomically(&self, load: Value) -> Value {
        const OR: u32 = 5;
        self.update_like(load, OR, load.operand(0), load.type_of().zero())
    }

    /// What an atomic store writes, by an exchange.
    pub fn write_atomically(&self, store: Value) {
        const EXCHANGE: u32 = 0;
        self.update_like(store, EXCHANGE, store.operand(1), store.operand(0));
    }

    fn update_like(&self, access: Value, operation: u32, pointer: Value, value: Value) -> Value {
        let ordering = call!(LLVMGetOrdering(access => Value) -> u32);
        let scope = call!(LLVMGetAtomicSyncScopeID(access => Value) -> u32);
        call!(LLVMBuildAtomicRMWSyncScope(self.0 => BuilderRef, operation => u32, pointer => Value, value => Value, ordering => u32, scope => u32) -> Value)
    }

    pub fn lane(&self, vector: Value, lane: u32) -> Value {
        let lane = self.1.int(32).constant(lane.into());
        call!(LLVMBuildExtractElement(self.0 => BuilderRef, vector => Value, lane => Value, UNNAMED => Name) -> Value)
    }

    pub fn with_lane(&self, vector: Value, lane: u32, value: Value) -> Value {
        let lane = self.1.int(32).constant(lane.into());
        call!(LLVMBuildInsertElement(self.0 => BuilderRef, vector => Value, value => Value, lane => Value, UNNAMED => Name) -> Value)
    }
}

impl Module<'_> {
    /// The module as text.
    pub fn spelling(&self) -> String {
        take_message(call!(LLVMPrintModuleToString(self.raw => ModuleRef) -> *mut c_char))
    }
}
