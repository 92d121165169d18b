//! Properties of every layout, judged from the signature's types alone.

use crate::{for_batches, random, seeds};
use bumpalo::Bump;
use kernarg_abi::{
    Entry, Hint, Kind, LaunchValue, Layout, Leaf, Location, Order, Shape, Slot, State, Step, Target,
};
use std::ops::Range;

/// What the types say about one leaf.
#[derive(Clone, Default)]
struct Part<'a> {
    size: usize,
    align: usize,
    /// Its parameter and the steps from there, as text.
    path: Vec<String>,
    /// For each enum around it, that enum's first leaf and the variant.
    variants: Vec<(usize, usize)>,
    /// The size of each array that starts with it.
    arrays: Vec<usize>,
    shape: Option<&'a Shape<'a>>,
}

impl Part<'_> {
    fn param(&self) -> Option<usize> {
        self.path.first()?.parse().ok()
    }
}

fn open<'a>(shape: &'a Shape<'a>, outer: &Part<'a>, parts: &mut Vec<Part<'a>>) {
    let first = parts.len();
    let inner = |name: String| Part { path: [&outer.path[..], &[name]].concat(), ..outer.clone() };
    match shape.kind {
        Kind::Builtin(_) => {}
        Kind::Array { element, len } if !shape.is_long_array() => {
            (0..len).for_each(|index| open(element, &inner(index.to_string()), parts));
            parts.get_mut(first).into_iter().for_each(|part| part.arrays.push(shape.size));
        }
        Kind::Struct { fields, .. } => {
            fields.iter().for_each(|field| open(field.shape, &inner(field.name.into()), parts))
        }
        Kind::Enum(fields) => {
            for (index, field) in fields.iter().enumerate() {
                let mut part = inner(field.name.into());
                part.variants.extend((index > 0).then_some((first, index)));
                open(field.shape, &part, parts);
            }
        }
        _ => parts.push(Part {
            size: shape.size,
            align: shape.align.min(8),
            shape: Some(shape),
            ..outer.clone()
        }),
    }
}

fn parts_of<'a>(layout: &Layout<'a>) -> Vec<Part<'a>> {
    let mut parts = vec![Part { align: 1, ..Part::default() }; LaunchValue::COUNT];
    for (index, param) in layout.signature.params.iter().enumerate() {
        open(param.shape, &Part { path: vec![index.to_string()], ..Part::default() }, &mut parts);
    }
    assert_eq!(parts.len(), layout.slots.len());
    parts
}

fn bits(slot: &Slot) -> Range<usize> {
    let first = 8 * slot.offset.0 + usize::from(slot.bit.unwrap_or(0));
    first..first + if slot.bit.is_some() { 1 } else { 8 * slot.size }
}

fn is_length(leaf: usize, slot: &Slot) -> bool {
    leaf == LaunchValue::Items.leaf() || matches!(slot.leaf, Leaf::Length | Leaf::EachLength)
}

/// A number that leaves have in common only if they are lengths that must be equal.
fn length_group(layout: &Layout<'_>, parts: &[Part<'_>], leaf: usize) -> usize {
    let params = layout.signature.params;
    let root =
        |param| std::iter::successors(Some(param), |&at: &usize| params[at].same_length).last();
    match parts[leaf].param() {
        Some(param) if is_length(leaf, &layout.slots[leaf]) && parts[leaf].path.len() == 2 => {
            let has_each = (0..params.len())
                .any(|other| params[other].shape.name == "Each" && root(other) == root(param));
            if has_each { LaunchValue::Items.leaf() } else { parts.len() + root(param).unwrap() }
        }
        _ => leaf,
    }
}

/// `broken` is given each leaf that the host writes.
fn for_packed_leaves(broken: impl Fn(&Layout<'_>, &[Part<'_>], usize) -> bool + Sync) {
    for_layouts(|layout, parts, leaf| {
        layout.slots[leaf].is_packed() && broken(layout, parts, leaf)
    });
}

fn for_layouts(broken: impl Fn(&Layout<'_>, &[Part<'_>], usize) -> bool + Sync) {
    for_batches(seeds("KERNARG_PROOF_SIGNATURES", 2000), 100, |seeds| {
        let failure = |seed| {
            let arena = Bump::new();
            let layout = random::layout(&arena, seed);
            let parts = parts_of(&layout);
            let leaf = (0..parts.len()).find(|&leaf| broken(&layout, &parts, leaf))?;
            Some(format!(
                "seed {seed}: leaf {leaf} at {:?} has {:?}",
                parts[leaf].path, layout.slots[leaf]
            ))
        };
        seeds.filter_map(failure).collect()
    });
}

#[test]
fn only_equal_lengths_and_fields_of_different_variants_overlap() {
    for_packed_leaves(|layout, parts, leaf| {
        let (slot, ours) = (&layout.slots[leaf], bits(&layout.slots[leaf]));
        layout.slots[..leaf].iter().enumerate().any(|(earlier, other)| {
            let theirs = bits(other);
            let exclusive = || {
                let mut enums = parts[leaf].variants.iter().zip(&parts[earlier].variants);
                enums.any(|(a, b)| a.0 == b.0 && a.1 != b.1)
            };
            let tied = || length_group(layout, parts, leaf) == length_group(layout, parts, earlier);
            other.is_packed()
                && ours.start < theirs.end
                && theirs.start < ours.end
                && !(ours == theirs && slot.state == State::Shared && (tied() || exclusive()))
        })
    });
}

#[test]
fn slots_lie_within_the_segment_and_each_within_one_region() {
    for_packed_leaves(|layout, _, leaf| {
        let (slot, frame) = (&layout.slots[leaf], layout.frame);
        let straddled = |edge| slot.offset < edge && edge < slot.end();
        slot.end() > frame.end || straddled(frame.eager_end) || straddled(frame.lazy_end)
    });
}

#[test]
fn slots_have_the_size_of_their_value() {
    for_packed_leaves(|layout, parts, leaf| {
        let (slot, part) = (&layout.slots[leaf], &parts[leaf]);
        let short = is_length(leaf, slot) && slot.size == 4;
        let carries = slot.leaf == Leaf::Bytes && part.arrays.contains(&slot.size);
        part.shape.is_some() && slot.size != part.size && !short && !carries
    });
}

#[test]
fn ranked_slots_are_aligned() {
    for_packed_leaves(|layout, parts, leaf| {
        let slot = &layout.slots[leaf];
        // An array of packed structs has less alignment than its first leaf.
        let align = match parts[leaf].shape.map(|shape| shape.kind) {
            Some(Kind::Leaf(Leaf::Bytes)) if !parts[leaf].arrays.is_empty() => 1,
            Some(Kind::Leaf(Leaf::Bytes) | Kind::Array { .. }) => parts[leaf].align,
            _ if slot.leaf == Leaf::Bytes => 1,
            _ => slot.size.min(8),
        };
        layout.signature.order == Order::Ranked && !slot.offset.0.is_multiple_of(align)
    });
}

#[test]
fn an_absorbed_leaf_follows_a_stored_array() {
    for_layouts(|layout, _, leaf| {
        let slot = &layout.slots[leaf];
        let carrier = &layout.slots[slot.leader];
        slot.state == State::Absorbed
            && (carrier.state, carrier.leaf) != (State::Stored, Leaf::Bytes)
    });
}

#[test]
fn nothing_that_the_body_uses_is_dropped() {
    for_layouts(|layout, parts, leaf| {
        let covers = |used: &kernarg_abi::Use<'_>| {
            let steps = used.path.iter().map_while(|step| match step {
                Step::Field(name) => Some((*name).to_owned()),
                Step::Index(index) => Some(index.to_string()),
                Step::Method(_) => None,
            });
            let path = std::iter::once(used.param.to_string()).chain(steps);
            !used.if_memory && path.zip(&parts[leaf].path).all(|(a, b)| a == *b)
        };
        leaf >= LaunchValue::COUNT
            && layout.slots[leaf].state == State::Dropped
            && (layout.signature.opaque || layout.signature.uses.iter().any(covers))
    });
}

#[test]
fn a_lazy_argument_is_never_preloaded() {
    for_packed_leaves(|layout, parts, leaf| {
        let (slot, signature) = (&layout.slots[leaf], layout.signature);
        let hint = parts[leaf].param().map(|param| signature.params[param].hint);
        let entry = Entry { target: Target::Gfx1250, frame: layout.frame };
        // A length may be shared with an eager argument.
        hint == Some(Hint::Lazy)
            && signature.order == Order::Ranked
            && !is_length(leaf, slot)
            && matches!(entry.locate(slot), Location::Registers { .. })
    });
}
