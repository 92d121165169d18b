//! Follows every path from an entry point until nothing more is learnt.

use crate::Rule;
use crate::chip::Chip;
use crate::instruction::Instruction;
use crate::state::State;
use crate::step::{Events, Machine};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

/// Calls, computed jumps and bytes that are no instruction.
const NOT_FOLLOWED: [&str; 9] = [
    "s_setpc",
    "s_set_pc",
    "s_swappc",
    "s_swap_pc",
    "s_call",
    "s_add_pc",
    "s_rfe",
    ".long",
    "<unknown>",
];

/// All that can happen from one entry point.
pub(crate) struct Trace<'a> {
    /// The state at the start of each block, by address.
    pub states: BTreeMap<u64, State>,
    /// What each block does from that state.
    pub blocks: BTreeMap<u64, Events<'a>>,
    /// The state at each `s_endpgm`.
    pub ends: BTreeMap<u64, State>,
}

/// A block ends at its first branch, or at `landmark`. Blocks may so overlap, which loses nothing.
pub(crate) fn trace<'a>(
    chip: &'a Chip,
    code: &'a [Instruction],
    (entry, state): (u64, State),
    landmark: u64,
) -> Trace<'a> {
    let mut trace =
        Trace { states: [(entry, state)].into(), blocks: BTreeMap::new(), ends: BTreeMap::new() };
    let mut queue = BTreeSet::from([entry]);
    while let Some(start) = queue.pop_first() {
        let mut machine = Machine::new(chip, trace.states[&start].clone());
        let mut rest =
            code[code.partition_point(|instruction| instruction.address < start)..].iter();
        let mut address = start;
        let successors = loop {
            let Some(instruction) = rest.next().filter(|next| next.address == address) else {
                let detail =
                    format!("the code goes on at {address:#x}, where no instruction starts");
                machine.events.faults.push(Rule::NotFollowed.broken(detail));
                break vec![];
            };
            let name = instruction.name();
            if NOT_FOLLOWED.iter().any(|prefix| name.starts_with(prefix)) {
                machine
                    .events
                    .faults
                    .push(instruction.breaks(Rule::NotFollowed, "leads to unknown code"));
                break vec![];
            }
            machine.step(instruction);
            address = instruction.end;
            match (name, instruction.target) {
                ("s_endpgm", _) => {
                    trace.ends.insert(instruction.address, machine.state.clone());
                    break vec![];
                }
                // Compilers put nothing after the trap that aborts a kernel.
                ("s_trap", _) if instruction.text == "s_trap 2" => break vec![],
                ("s_branch", Some(target)) => break vec![target],
                (_, Some(target)) => break vec![target, address],
                _ if address == landmark => break vec![address],
                _ => {}
            }
        };
        for next in successors {
            let changed = match trace.states.entry(next) {
                Entry::Occupied(mut known) => known.get_mut().join(&machine.state),
                Entry::Vacant(new) => {
                    new.insert(machine.state.clone());
                    true
                }
            };
            queue.extend(changed.then_some(next));
        }
        trace.blocks.insert(start, machine.events);
    }
    trace
}
