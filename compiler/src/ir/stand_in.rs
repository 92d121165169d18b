//! Replaces functions with a few lines of IR.

use crate::Result;
use crate::llvm::{Builder, Linkage, Module, Value};

/// Replaces each function in use for which `steps` gives instructions. Those find the arguments in
/// `%a`, `%b` and `%c`, leave the result in `%value`, and may call its type `$T`. Returns whether
/// there were any.
pub(crate) fn replace(
    module: &Module<'_>,
    steps: impl Fn(Value) -> Option<String>,
) -> Result<bool> {
    let used = module.functions().filter(|function| !function.users().is_empty());
    let chosen: Vec<_> = used.filter_map(|function| Some((function, steps(function)?))).collect();
    if chosen.is_empty() {
        return Ok(false);
    }
    let name = |index: usize| format!("kernarg.stand_in.{index}");
    let mut text = String::new();
    for (index, (function, steps)) in chosen.iter().enumerate() {
        let params = (0..function.param_count()).map(|index| function.param(index).type_of());
        let params: Vec<_> = params.zip('a'..).map(|(of, name)| format!("{of} %{name}")).collect();
        let result = function.content_type().result().to_string();
        let value = if result == "void" { "" } else { "%value" };
        text += &format!(
            "define {result} @{}({}) alwaysinline nounwind {{\nstart:\n{}\nret {result} {value}\n}}\n",
            name(index),
            params.join(", "),
            steps.replace("$T", &result),
        );
    }
    module.link(module.context.parse_text(&text)?)?;
    for (index, (function, _)) in chosen.into_iter().enumerate() {
        let stand_in = module.function(&name(index)).ok_or("a stand-in was not linked")?;
        stand_in.set_linkage(Linkage::Internal);
        stand_in.set_name("");
        function.replace_uses(stand_in);
    }
    Ok(true)
}

/// Replaces an instruction that has no effects with a call of the function `name`.
pub(super) fn outline(module: &Module<'_>, instruction: Value, name: &str) {
    let operands: Vec<_> = match instruction.callee() {
        Some(_) => instruction.operands().take(instruction.argument_count() as usize).collect(),
        None => instruction.operands().collect(),
    };
    let types: Vec<_> = operands.iter().map(|operand| operand.type_of()).collect();
    let function = module.declare(name, instruction.type_of(), &types);
    function.add_attributes(&["memory", "willreturn"]);
    instruction
        .replace_uses(Builder::before(module.context, instruction).call(function, &operands));
    instruction.erase();
}
