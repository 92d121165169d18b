//! Converts between floats and 128-bit integers, which back ends leave to the host's libraries.

use super::stand_in;
use crate::llvm::{Module, Opcode, Value};

/// Starts the name of a function that stands for an instruction.
const PREFIX: &str = "kernarg.convert.";

/// Makes each such instruction a call, for which [`steps`] has IR.
pub(super) fn outline(module: &Module<'_>) {
    let wide = module.context.int(128);
    for instruction in module.functions().flat_map(Value::instructions) {
        let name = match instruction.opcode() {
            Opcode::FpToUi => "fptoui",
            Opcode::FpToSi => "fptosi",
            Opcode::UiToFp => "uitofp",
            Opcode::SiToFp => "sitofp",
            _ => continue,
        };
        let (from, to) = (instruction.operand(0).type_of(), instruction.type_of());
        if from == wide || to == wide {
            stand_in::outline(module, instruction, &format!("{PREFIX}{name}.{from}.{to}"));
        }
    }
}

pub(super) fn steps(function: Value) -> Option<String> {
    let name = function.name();
    let saturating = || Some(name.strip_prefix("llvm.")?.split_once(".sat.i128.")?.0);
    let operation = saturating().or_else(|| name.strip_prefix(PREFIX)?.split('.').next())?;
    let is_signed = operation.contains("si");
    Some(if operation.starts_with("fpto") {
        to_integer(is_signed).replace("$F", &function.param(0).type_of().to_string())
    } else {
        to_float(is_signed)
    })
}

/// Each half converts exactly. The result saturates, as that of `as` does.
fn to_integer(is_signed: bool) -> String {
    let (min, max, limit) = if is_signed { (i128::MIN, i128::MAX, 63) } else { (0, -1, 64) };
    let [word, limit, lowest] = [2_f64.powi(64), 2_f64.powi(limit), min as f64].map(f64::to_bits);
    format!(
        "%size = call $F @llvm.fabs($F %a)
        %words = fdiv $F %size, 0x{word:016X}
        %high = fptoui $F %words to i64
        %whole.words = uitofp i64 %high to $F
        %taken = fmul $F %whole.words, 0x{word:016X}
        %rest = fsub $F %size, %taken
        %low = fptoui $F %rest to i64
        %wide.high = zext i64 %high to i128
        %wide.low = zext i64 %low to i128
        %shifted = shl i128 %wide.high, 64
        %positive = or i128 %shifted, %wide.low
        %negative = sub i128 0, %positive
        %is.large = fcmp oge $F %words, 0x{limit:016X}
        %above = select i1 %is.large, i128 {max}, i128 %positive
        %is.small = fcmp ole $F %a, 0x{lowest:016X}
        %below = select i1 %is.small, i128 {min}, i128 %negative
        %is.above = fcmp ogt $F %a, 0.0
        %is.below = fcmp olt $F %a, 0.0
        %not.above = select i1 %is.below, i128 %below, i128 0
        %value = select i1 %is.above, i128 %above, i128 %not.above"
    )
}

/// The top 64 bits round as the whole would, once their last says whether any below it is set.
fn to_float(is_signed: bool) -> String {
    format!(
        "%top.bit = icmp slt i128 %a, 0
        %is.negative = and i1 %top.bit, {is_signed}
        %negated = sub i128 0, %a
        %size = select i1 %is.negative, i128 %negated, i128 %a
        %zeros = call i128 @llvm.ctlz.i128(i128 %size, i1 false)
        %excess = call i128 @llvm.usub.sat.i128(i128 64, i128 %zeros)
        %top = lshr i128 %size, %excess
        %kept = shl i128 %top, %excess
        %is.inexact = icmp ne i128 %kept, %size
        %sticky = zext i1 %is.inexact to i128
        %marked = or i128 %top, %sticky
        %word = trunc i128 %marked to i64
        %rounded = uitofp i64 %word to $T
        %first = lshr i128 %excess, 1
        %second = sub i128 %excess, %first
        %first.power = shl i128 1, %first
        %second.power = shl i128 1, %second
        %first.word = trunc i128 %first.power to i64
        %second.word = trunc i128 %second.power to i64
        %first.factor = uitofp i64 %first.word to $T
        %second.factor = uitofp i64 %second.word to $T
        %factor = fmul $T %first.factor, %second.factor
        %positive = fmul $T %rounded, %factor
        %negative = fneg $T %positive
        %value = select i1 %is.negative, $T %negative, $T %positive"
    )
}
