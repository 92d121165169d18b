//! Removes the barriers that order nothing. Each phase starts and ends with one.

use super::PROVIDED;
use super::origin::{Origin, origins};
use crate::llvm::{Block, Module, Opcode, Value};
use std::collections::{HashMap, HashSet};

const BARRIER: &str = "__kernarg_barrier";
/// They touch no memory that a barrier orders.
const IDLE_HOOKS: [&str; 6] = ["item", "panic", "fault", "faulted", "shuffle", "ballot"];

/// Which memories are read and written: a bit for buffers, and one for workgroup memory.
#[derive(Clone, Copy, Default)]
struct Touched {
    read: u8,
    written: u8,
}

const BUFFERS: u8 = 1;
const WORKGROUP: u8 = 2;

fn memories(pointer: Value) -> u8 {
    let memory = |origin| match origin {
        Origin::Local | Origin::Segment | Origin::Constant | Origin::ReadOnly => 0,
        Origin::Buffer => BUFFERS,
        Origin::Workgroup => WORKGROUP,
        Origin::KeptInLocal | Origin::Unknown => BUFFERS | WORKGROUP,
    };
    origins(pointer).into_iter().fold(0, |all, origin| all | memory(origin))
}

impl Touched {
    fn by(instruction: Value) -> Self {
        let through = |operand| memories(instruction.operand(operand));
        let name = instruction.callee().map(Value::name).unwrap_or_default();
        let is_idle = || {
            let callee = instruction.callee().and_then(Value::as_function);
            callee.is_some_and(|callee| {
                callee.has_attribute("speculatable") || callee.touches_no_memory()
            }) || ["llvm.assume", "llvm.lifetime", "llvm.experimental.noalias"]
                .iter()
                .any(|start| name.starts_with(start))
                || name.strip_prefix(PROVIDED).is_some_and(|hook| IDLE_HOOKS.contains(&hook))
        };
        let (read, written) = match instruction.opcode() {
            Opcode::Load => (through(0), 0),
            Opcode::Store => (0, through(1)),
            Opcode::AtomicRmw | Opcode::CmpXchg => (0, through(0)),
            Opcode::Call if name.starts_with("llvm.memset") => (0, through(0)),
            Opcode::Call if instruction.as_memcpy().is_some() => (through(1), through(0)),
            Opcode::Call if !is_idle() => (0, BUFFERS | WORKGROUP),
            _ => (0, 0),
        };
        Self { read, written }
    }

    fn and(self, other: Self) -> Self {
        Self { read: self.read | other.read, written: self.written | other.written }
    }

    fn conflicts_with(self, other: Self) -> bool {
        self.written & (other.read | other.written) != 0 || self.read & other.written != 0
    }
}

/// The instructions that can follow each instruction, or that can precede it.
type Edges = HashMap<Value, Vec<Value>>;

fn edges(body: Value) -> (Edges, Edges) {
    let (mut after, mut before) = (Edges::new(), Edges::new());
    for from in body.instructions() {
        let jumps = from.successors().into_iter().flat_map(|block: Block| block.first());
        for to in from.next_instruction().into_iter().chain(jumps) {
            after.entry(from).or_default().push(to);
            before.entry(to).or_default().push(from);
        }
    }
    (after, before)
}

pub(super) fn prune(module: &Module<'_>, body: Value) {
    let barrier = module.function(BARRIER);
    let all: Vec<_> =
        body.instructions().filter(|it| barrier.is_some() && it.callee() == barrier).collect();
    if all.is_empty() {
        return;
    }
    let (after, before) = edges(body);
    let others = body.instructions().filter(|it| it.callee() != barrier);
    let touched: HashMap<_, _> = others.map(|it| (it, Touched::by(it))).collect();
    let mut kept: HashSet<_> = all.iter().copied().collect();
    for &barrier in all.iter().rev() {
        // Accesses on both sides of it in a loop may be the same ones, in two rounds.
        let until_a_barrier = |edges: &Edges| {
            let (mut pending, mut seen, mut sum) =
                (vec![barrier], HashSet::new(), Touched::default());
            while let Some(at) = pending.pop() {
                for &next in edges.get(&at).into_iter().flatten() {
                    if !kept.contains(&next) && seen.insert(next) {
                        sum = sum.and(touched.get(&next).copied().unwrap_or_default());
                        pending.push(next);
                    }
                }
            }
            sum
        };
        if !until_a_barrier(&before).conflicts_with(until_a_barrier(&after)) {
            kept.remove(&barrier);
        }
    }
    all.into_iter().filter(|barrier| !kept.contains(barrier)).for_each(Value::erase);
}

/// A `&T` parameter tells LLVM that no call in the function touches `T`, which would let it move
/// a read across a barrier.
pub(super) fn forget_aliasing(module: &Module<'_>) {
    module.calls(BARRIER).into_iter().for_each(|call| call.unmark("noalias"));
}
