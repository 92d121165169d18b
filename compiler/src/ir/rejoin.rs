//! Joins the copies that rustc makes of a call at which work-items meet.
//!
//! To skip a test whose answer is known on one path, rustc copies the code before the test. It does
//! that before any function can be marked `convergent`, so a barrier that every item reaches can end
//! up in both arms of a divergent branch. One call in the place of two that exclude each other
//! means the same, whoever wrote the two.

use super::PROVIDED;
use crate::Result;
use crate::llvm::{Block, Builder, Module, Value};
use std::collections::{HashMap, HashSet};

const MEETINGS: [&str; 3] = ["barrier", "shuffle", "ballot"];

/// For barriers, shuffles and ballots, and the functions that lead to them.
pub(super) fn meetings(module: &Module<'_>) -> Result<()> {
    let hooks = MEETINGS.iter().filter_map(|name| module.function(&format!("{PROVIDED}{name}")));
    // `#[track_caller]` passes the place as the last argument.
    let place = |call: Value| {
        call.try_operand((call.argument_count() as usize).checked_sub(1)?)?.as_global()
    };
    rejoin(module, hooks.collect(), |a, b| place(a) == place(b))
}

/// For intrinsics and assembly, which may cross lanes. Each of `functions` stands for one place.
pub(super) fn raw_calls(module: &Module<'_>, functions: Vec<Value>) -> Result<()> {
    // An operand may have to be a constant.
    let clash = |(a, b): (Value, Value)| a != b && a.as_constant().and(b.as_constant()).is_some();
    rejoin(module, functions, |a, b| !a.operands().zip(b.operands()).any(clash))
}

fn rejoin(
    module: &Module<'_>,
    mut pending: Vec<Value>,
    are_alike: impl Fn(Value, Value) -> bool,
) -> Result<()> {
    let mut meeting = HashSet::new();
    while let Some(function) = pending.pop() {
        if meeting.insert(function) {
            pending.extend(function.calls().into_iter().map(|call| call.block().function()));
        }
    }
    for function in module.functions().filter(|it| meeting.contains(it) && !it.is_declaration()) {
        while let Some(calls) = copies(function, &meeting, &are_alike) {
            // With every value in memory, blocks can be cut and joined freely.
            let tails = || {
                module
                    .run_passes("function(reg2mem)", None)
                    .map(|()| calls.map(|call| cut_after(module, call)))
            };
            tails()?;
            join(module, calls, tails()?);
        }
    }
    Ok(())
}

/// The first two calls of one function from one place, of which neither leads to the other.
fn copies(
    function: Value,
    meeting: &HashSet<Value>,
    are_alike: impl Fn(Value, Value) -> bool,
) -> Option<[Value; 2]> {
    let blocks = in_order(function);
    let rank: HashMap<_, _> =
        blocks.iter().enumerate().map(|(rank, &block)| (block, rank)).collect();
    let instructions = blocks.iter().flat_map(|block| block.instructions());
    let calls: Vec<_> =
        instructions.filter(|it| it.callee().is_some_and(|it| meeting.contains(&it))).collect();
    calls.iter().enumerate().find_map(|(index, &first)| {
        let mut after = HashSet::from([first.block()]);
        for &block in &blocks {
            if after.contains(&block) {
                after
                    .extend(successors(block).into_iter().filter(|next| rank[next] > rank[&block]));
            }
        }
        let is_copy = |other: &&Value| {
            other.callee() == first.callee()
                && are_alike(first, **other)
                && !after.contains(&other.block())
        };
        Some([first, *calls[index + 1..].iter().find(is_copy)?])
    })
}

fn successors(block: Block) -> Vec<Block> {
    block.instructions().next_back().map(Value::successors).unwrap_or_default()
}

/// A function's blocks, in an order in which only a loop jumps back.
fn in_order(function: Value) -> Vec<Block> {
    fn visit(block: Block, seen: &mut HashSet<Block>, finished: &mut Vec<Block>) {
        if seen.insert(block) {
            successors(block).into_iter().for_each(|next| visit(next, seen, finished));
            finished.push(block);
        }
    }
    let mut blocks = Vec::new();
    if let Some(start) = function.instructions().next() {
        visit(start.block(), &mut HashSet::new(), &mut blocks);
    }
    blocks.reverse();
    blocks
}

/// Moves what follows a call to a block of its own, and returns that.
fn cut_after(module: &Module<'_>, call: Value) -> Block {
    let tail = module.context.append_block(call.block().function());
    let builder = Builder::at_end(module.context, tail);
    while let Some(next) = call.next_instruction() {
        builder.take(next);
    }
    Builder::at_end(module.context, call.block()).branch(tail);
    tail
}

fn join(module: &Module<'_>, calls: [Value; 2], tails: [Block; 2]) {
    let (context, [kept, copy], heads) = (module.context, calls, calls.map(Value::block));
    let common = context.append_block(heads[0].function());
    let builder = Builder::at_end(context, common);
    let either = |values: [Value; 2]| {
        let phi = builder.phi(values[0].type_of());
        values.into_iter().zip(heads).for_each(|(value, head)| phi.add_incoming(value, head));
        phi
    };
    for index in
        (0..kept.argument_count()).filter(|&index| kept.operand(index) != copy.operand(index))
    {
        kept.set_operand(index, either(calls.map(|call| call.operand(index))));
    }
    let sides = [0, 1].map(|side| context.int(32).constant(side));
    let side = either(sides);
    for (call, head) in calls.into_iter().zip(heads) {
        call.next_instruction().expect("a branch to its tail follows").erase();
        Builder::at_end(context, head).branch(common);
    }
    builder.take(kept);
    builder.branch_if_equal(side, sides[0], tails[0], tails[1]);
    if !copy.users().is_empty() {
        copy.replace_uses(kept);
    }
    copy.erase();
}
