//! Decides where each function of `f32` and `f64` comes from: an instruction of the GPU, if that is
//! accurate or the kernel asked for speed, and otherwise the `libm` crate.

use super::{rust_name, stand_in};
use crate::Result;
use crate::llvm::{FloatFlags, Module, Opcode, TypeKind, Value};
use kernarg_abi::Family;

/// The entry calls these if its kernel has the switch of that name.
const SWITCHES: [(&str, FloatFlags); 2] =
    [("__kernarg_contract", FloatFlags::Contract), ("__kernarg_fast_math", FloatFlags::Algebraic)];

/// What `std` leaves to LLVM or to the C library. The names for `f32` end in `f`.
const IN_LIBM: &[&str] = &[
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos", "cosh", "erf",
    "erfc", "exp", "exp10", "exp2", "expm1", "fdim", "fmod", "hypot", "log", "log10", "log1p",
    "log2", "pow", "sin", "sinh", "tan", "tanh", "tgamma",
];

/// By squaring, as on the host.
const INTEGER_POWER: &str = "%size = call i32 @llvm.abs.i32(i32 %b, i1 false)
    br label %step
    step:
    %bits = phi i32 [%size, %start], [%rest, %step]
    %square = phi $T [%a, %start], [%next.square, %step]
    %product = phi $T [1.0, %start], [%next.product, %step]
    %odd = trunc i32 %bits to i1
    %more = fmul $T %product, %square
    %next.product = select i1 %odd, $T %more, $T %product
    %next.square = fmul $T %square, %square
    %rest = lshr i32 %bits, 1
    %done = icmp eq i32 %rest, 0
    br i1 %done, label %end, label %step
    end:
    %inverse = fdiv $T 1.0, %next.product
    %negative = icmp slt i32 %b, 0
    %value = select i1 %negative, $T %inverse, $T %next.product";

/// What a family of GPUs can do to an `f32`.
struct Instructions {
    /// The intrinsics that its back end lowers accurately.
    accurate: &'static [&'static str],
    /// A function's name, and the instruction that approximates it.
    approximate: &'static [(&'static str, &'static str)],
}

const FAMILIES: &[(Family, Instructions)] = &[
    (
        Family::Amd,
        Instructions {
            accurate: &["exp", "exp2", "log", "log2", "log10"],
            approximate: &[
                ("exp2", "llvm.amdgcn.exp2.f32"),
                ("log2", "llvm.amdgcn.log.f32"),
                ("rsqrt", "llvm.amdgcn.rsq.f32"),
                ("recip", "llvm.amdgcn.rcp.f32"),
                ("sin", "llvm.sin.f32"),
                ("cos", "llvm.cos.f32"),
            ],
        },
    ),
    (
        Family::Nvidia,
        Instructions {
            accurate: &[],
            approximate: &[
                ("exp2", "llvm.nvvm.ex2.approx.ftz.f"),
                ("log2", "llvm.nvvm.lg2.approx.ftz.f"),
                ("rsqrt", "llvm.nvvm.rsqrt.approx.ftz.f"),
                ("recip", "llvm.nvvm.rcp.approx.ftz.f"),
                ("sin", "llvm.nvvm.sin.approx.ftz.f"),
                ("cos", "llvm.nvvm.cos.approx.ftz.f"),
            ],
        },
    ),
];

/// How one kernel's maths is done on one family.
#[derive(Clone, Copy)]
pub(super) struct Maths {
    instructions: &'static Instructions,
    flags: Option<FloatFlags>,
}

impl Maths {
    /// Takes the switches out of the kernel's entry.
    pub fn of(module: &Module<'_>, family: Family) -> Self {
        let mut flags = None;
        for (name, allowed) in SWITCHES {
            for call in module.calls(name) {
                flags = Some(allowed);
                call.erase();
            }
        }
        let row = FAMILIES.iter().find(|(known, _)| *known == family);
        let none = &Instructions { accurate: &[], approximate: &[] };
        Self { instructions: row.map_or(none, |(_, instructions)| instructions), flags }
    }

    /// Applies the switches to the kernel's own arithmetic. What is linked later keeps its accuracy.
    pub fn relax(self, module: &Module<'_>) {
        let Some(flags) = self.flags else { return };
        module.functions().flat_map(Value::instructions).for_each(|it| it.allow(flags));
    }

    /// Gives the hooks of `kernarg::math` their instructions. Those that have none keep their code.
    pub fn hooks(self, module: &Module<'_>) -> Result<()> {
        let hook = |function| {
            let path = rust_name(function);
            let name = path.strip_prefix("kernarg_device::math::")?.strip_suffix("::pure_hook")?;
            Some(name.rsplit("::").next()?.replace("ln", "log"))
        };
        stand_in::replace(module, |function| match &hook(function)? {
            name if name.starts_with("approx_") => self.approximation(&name["approx_".len()..]),
            name if self.is_native(name) => {
                Some(format!("%value = call float @llvm.{name}.f32(float %a)"))
            }
            _ => None,
        })?;
        module.functions().filter(|&it| hook(it).is_some()).for_each(|it| it.set_name(""));
        Ok(())
    }

    /// IR for an intrinsic that is left after simplifying, unless the back end or `libm` has it.
    pub fn steps(self, function: Value) -> Option<String> {
        let name = function.name();
        let name = name.strip_prefix("llvm.")?;
        if name.starts_with("powi.") {
            return Some(INTEGER_POWER.into());
        }
        let name = name.strip_suffix(".f32").filter(|_| !self.leaves(&function.name()))?;
        self.is_fast().then(|| self.approximation(name))?
    }

    /// Whether the back end is trusted with this intrinsic.
    pub fn leaves(self, intrinsic: &str) -> bool {
        let Instructions { accurate, approximate } = self.instructions;
        let name = intrinsic.strip_prefix("llvm.").and_then(|name| name.strip_suffix(".f32"));
        if self.is_fast() && name.and_then(|name| self.approximation(name)).is_some() {
            return approximate.iter().any(|(_, instruction)| *instruction == intrinsic);
        }
        name.is_some_and(|name| accurate.contains(&name))
    }

    fn is_fast(self) -> bool {
        self.flags == Some(FloatFlags::Algebraic)
    }

    fn is_native(self, name: &str) -> bool {
        self.instructions.accurate.contains(&name)
            || self.is_fast() && self.approximation(name).is_some()
    }

    fn approximation(self, name: &str) -> Option<String> {
        use std::f32::consts::{LN_2, LOG2_E, LOG10_2};
        let (base, before, after) = match name {
            "exp" => ("exp2", LOG2_E, 1.0),
            "log" => ("log2", 1.0, LN_2),
            "log10" => ("log2", 1.0, LOG10_2),
            name => (name, 1.0, 1.0),
        };
        let (_, instruction) = self.instructions.approximate.iter().find(|(it, _)| *it == base)?;
        let [before, after] = [before, after].map(|factor| f64::from(factor).to_bits());
        Some(format!(
            "%scaled = fmul float %a, 0x{before:016X}
            %result = call float @{instruction}(float %scaled)
            %value = fmul float %result, 0x{after:016X}"
        ))
    }
}

/// Makes `%` a call. Back ends compute it from the quotient, which loses large ones.
pub(super) fn call_for_remainders(module: &Module<'_>) {
    let instructions = module.functions().flat_map(Value::instructions);
    for remainder in instructions.filter(|instruction| instruction.opcode() == Opcode::FRem) {
        match remainder.type_of().kind() {
            TypeKind::Float => stand_in::outline(module, remainder, "fmodf"),
            TypeKind::Double => stand_in::outline(module, remainder, "fmod"),
            _ => {}
        }
    }
}

/// The function of `libm` that an intrinsic or a function of the C library stands for.
pub(super) fn in_libm(symbol: &str) -> Option<String> {
    let (name, suffix) = match symbol.strip_prefix("llvm.").map(|name| name.split_once('.')) {
        Some(Some((name, "f32"))) => (name, "f"),
        Some(Some((name, "f64"))) => (name, ""),
        Some(_) => return None,
        None if IN_LIBM.contains(&symbol) => (symbol, ""),
        None => (symbol.strip_suffix('f')?, "f"),
    };
    IN_LIBM.contains(&name).then(|| format!("{name}{suffix}"))
}
