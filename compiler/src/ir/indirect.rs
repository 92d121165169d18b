//! Turns calls through `dyn` and function pointers into choices among direct calls.
//!
//! No such pointer can come from the host, so the kernel holds every function that one can name.

use crate::llvm::{Builder, Linkage, Module, Value};

/// Returns whether anything changed.
pub(super) fn make_direct(module: &Module<'_>) -> bool {
    let is_indirect = |call: &Value| {
        call.callee().is_some_and(|it| it.as_constant().is_none() && it.as_assembly().is_none())
    };
    let calls: Vec<_> =
        module.functions().flat_map(Value::instructions).filter(is_indirect).collect();
    let is_pointed_to = |function: &Value| function.users().len() > function.calls().len();
    let targets: Vec<_> = module.functions().filter(is_pointed_to).collect();
    let mut changed = false;
    // A number stands for each address, so the function need not exist once it is inlined.
    let address = |index: usize| module.context.int(64).constant(index as i64 + 1).to_pointer();
    let takes = |call: &Value, function: &Value| call.called_type() == function.content_type();
    for (index, function) in targets.iter().enumerate() {
        if calls.iter().any(|call| takes(call, function)) {
            let direct = function.calls();
            function.replace_uses(address(index));
            direct.iter().for_each(|call| call.set_operand(call.operand_count() - 1, *function));
        }
    }
    for call in calls {
        let choices = targets.iter().enumerate().filter(|(_, function)| takes(&call, function));
        let choices: Vec<_> =
            choices.map(|(index, &function)| (address(index), function)).collect();
        if !choices.is_empty() {
            dispatch(module, call, &choices);
            changed = true;
        }
    }
    changed
}

/// Sends a call to a new function, which takes the pointer as its last argument.
fn dispatch(module: &Module<'_>, call: Value, choices: &[(Value, Value)]) {
    let (context, operands) = (module.context, call.operands().collect::<Vec<_>>());
    let types: Vec<_> = operands.iter().map(|operand| operand.type_of()).collect();
    let chooser = module.declare("", call.type_of(), &types);
    chooser.set_linkage(Linkage::Internal);
    chooser.add_attributes(&["alwaysinline", "convergent", "nounwind"]);
    let mut args: Vec<_> = (0..chooser.param_count()).map(|index| chooser.param(index)).collect();
    let pointer = args.pop().expect("a call's last operand is what it calls");
    let mut block = context.append_block(chooser);
    for (index, &(address, function)) in choices.iter().enumerate() {
        let mut builder = Builder::at_end(context, block);
        if index + 1 < choices.len() {
            let taken = context.append_block(chooser);
            block = context.append_block(chooser);
            builder.branch_if_equal(pointer, address, taken, block);
            builder = Builder::at_end(context, taken);
        }
        builder.ret_result_of(builder.call(function, &args));
    }
    call.replace_uses(Builder::before(context, call).call(chooser, &operands));
    call.erase();
}
