//! The language and `core`.

use crate::seeded;
use kernarg::prelude::*;
use std::hint::black_box;

fn words() -> Vec<u64> {
    let mut words = seeded(60, |random| random.u64(..) >> random.u32(..64));
    words.extend([0, 1, 2, u64::MAX]);
    words
}

same_as_host! {
    options_iterators_closures_and_matches: idioms(u64) -> u64, words();
    tables_that_hold_references: tables(u64) -> u64, words();
    trait_objects_and_function_pointers: dispatch(u64) -> u64, words();
    arithmetic_on_128_bits: wide([u128; 2]) -> [u128; 12],
        seeded(64, |random| [(); 2].map(|()| random.u128(..) >> random.u32(..128) | 1));
    slice_copies_and_comparisons: slices([u8; 24]) -> [u8; 28],
        seeded(64, |random| [(); 24].map(|()| random.u8(..2)));
    functions_that_core_compiled: precompiled([u8; 6]) -> [u32; 4], texts();
}

enum Step {
    Add(u64),
    Turn { by: u32 },
    Stop,
}

#[inline(never)]
fn decode(byte: u8) -> Option<Step> {
    match byte {
        0 => None,
        1..=99 => Some(Step::Add(byte.into())),
        250.. => Some(Step::Stop),
        by => Some(Step::Turn { by: by.into() }),
    }
}

fn idioms(x: u64) -> u64 {
    let mut taken = 0;
    let steps = x.to_le_bytes().into_iter().filter_map(decode).inspect(|_| taken += 1);
    let end = steps.enumerate().try_fold(black_box(x), |sum, (index, step)| match step {
        Step::Add(term) => sum.checked_add(term << index),
        Step::Turn { by } => Some(sum.rotate_left(by)),
        Step::Stop => None,
    });
    end.unwrap_or(7) ^ taken ^ x.isqrt() ^ u64::from(x.checked_ilog10().unwrap_or(0))
}

struct Node {
    name: &'static str,
    weights: &'static [u16],
    next: Option<&'static Node>,
}

const NAMES: [&str; 3] = ["one", "three", "seventeen"];
static LAST: Node = Node { name: NAMES[2], weights: &[9, 400], next: None };
static NODES: [Node; 2] = [
    Node { name: NAMES[0], weights: &[], next: None },
    Node { name: NAMES[1], weights: &[1, 20, 300], next: Some(&LAST) },
];

fn tables(x: u64) -> u64 {
    let nodes = std::iter::successors(Some(&NODES[x as usize % 2]), |node| node.next);
    let weigh = |node: &Node| node.weights.iter().sum::<u16>() as usize + node.name.len();
    let letter = NAMES[x as usize % 3].as_bytes().get(x as usize % 7).copied().unwrap_or(0);
    nodes.map(weigh).sum::<usize>() as u64 * 256 + u64::from(letter)
}

trait Shape {
    fn area(&self) -> u64;
}

impl Shape for u8 {
    fn area(&self) -> u64 {
        u64::from(*self).pow(2)
    }
}

impl Shape for (u8, u16) {
    fn area(&self) -> u64 {
        u64::from(self.0) * u64::from(self.1)
    }
}

static OPERATIONS: [fn(u64, u64) -> u64; 3] = [u64::wrapping_mul, u64::min, |a, b| a ^ b];

fn dispatch(x: u64) -> u64 {
    let shapes: [&dyn Shape; 2] = [&(x as u8), &(x as u8, (x >> 8) as u16)];
    OPERATIONS[x as usize % 3](shapes[x.count_ones() as usize % 2].area(), x)
}

fn wide([a, b]: [u128; 2]) -> [u128; 12] {
    let (c, d) = ((a as i128).wrapping_neg(), b as i128);
    [
        a.wrapping_mul(b),
        a / b,
        a % b,
        (c / d) as u128,
        c.rem_euclid(d) as u128,
        a.checked_mul(b).unwrap_or(1),
        c.saturating_mul(d) as u128,
        a.rotate_left(b as u32) ^ u128::from(a.leading_zeros() + b.count_ones()),
        (a as f64).to_bits().into(),
        (c as f32).to_bits().into(),
        (a as f64 * 3.0) as u128,
        (c as f32 * 1.5) as i128 as u128,
    ]
}

fn slices(x: [u8; 24]) -> [u8; 28] {
    let len = x.iter().take(12).sum::<u8>() as usize / 2;
    let (left, right, mut y) = (&x[..len], &x[12..12 + len], [7; 28]);
    y[1..=len].copy_from_slice(right);
    y[12..].fill(len as u8);
    y.copy_within(..len, 2);
    y[..len + 4].reverse();
    y[24..].copy_from_slice(&[
        (left == right).into(),
        left.cmp(&right[len / 2..]) as u8,
        x.ends_with(left).into(),
        (x[..12] < x[12..]).into(),
    ]);
    y
}

fn texts() -> Vec<[u8; 6]> {
    let valid = ["123456", "-00042", "éßñ", "a b\tc ", "日本"].map(|text| {
        std::array::from_fn(|index| text.as_bytes().get(index).copied().unwrap_or(b'0'))
    });
    [&valid[..], &seeded(16, |random| [(); 6].map(|()| random.u8(..140)))].concat()
}

fn precompiled(bytes: [u8; 6]) -> [u32; 4] {
    match str::from_utf8(&bytes) {
        Ok(text) => [
            text.chars().filter(|letter| letter.is_alphabetic()).count() as u32,
            text.parse::<i32>().unwrap_or(-1) as u32,
            text.find('c').map_or(9, |at| at as u32),
            text.chars().flat_map(char::to_uppercase).map(u32::from).sum(),
        ],
        Err(error) => [error.valid_up_to() as u32; 4],
    }
}
