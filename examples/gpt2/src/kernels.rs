//! Every operation of the model, for one token at a time.

use kernarg::math;
use kernarg::prelude::*;

/// Numbers in a head's query, key or value, in every size of GPT-2.
pub const HEAD: usize = 64;
/// The most tokens in a text.
pub const CONTEXT: usize = 1024;
const EPSILON: f32 = 1e-5;

/// All that differs between two replays. It is in a buffer, so the recorded arguments never change.
#[derive(Clone, Copy, Default, KernelArg)]
pub struct Step {
    pub token: u32,
    pub position: u32,
}

/// Turns a matrix of the checkpoint so that each output's weights are neighbours.
#[kernel(workgroup = [16, 16])]
pub fn transpose(id: GlobalId, from: Tensor<f32, 2>, mut to: Strided<f32>) {
    *to = from[[id.x(), id.y()]];
}

#[kernel]
pub fn embed(
    id: GlobalId,
    step: &[Step],
    tokens: Tensor<f32, 2>,
    positions: Tensor<f32, 2>,
    mut state: Each<f32>,
) {
    let Step { token, position } = step[0];
    *state = tokens[[token as usize, id.x()]] + positions[[position as usize, id.x()]];
}

#[kernel]
pub fn layer_norm(mut group: Group, x: &[f32], gain: &[f32], bias: &[f32], mut y: PerGroup<[f32]>) {
    let mean = group.sum(x, |_, x| *x) / x.len() as f32;
    let variance = group.sum(x, |_, x| (x - mean) * (x - mean)) / x.len() as f32;
    let scale = 1.0 / (variance + EPSILON).sqrt();
    group.phase((&mut y, x, gain, bias), |_, (y, x, gain, bias)| {
        *y = (x - mean) * scale * gain + bias;
    });
}

/// What [`linear`] does with a result.
#[derive(Clone, Copy, KernelArg)]
pub enum Finish {
    Store,
    Add,
    Gelu,
}

/// A matrix times a vector, with a workgroup for each row. Nearly all the time goes here.
#[kernel(workgroup = 64, contract)]
pub fn linear(
    mut group: Group,
    id: WorkgroupId,
    weights: &[f32],
    bias: Option<&[f32]>,
    x: &[f32],
    finish: Finish,
    mut y: PerGroup<f32>,
) {
    let row = &weights[id.x() * x.len()..][..x.len()];
    let sum = group.sum((row, x), |_, (weight, x)| weight * x);
    let sum = sum + bias.map_or(0.0, |bias| bias[id.x()]);
    group.phase(&mut y.as_array_mut(), |_, y| match finish {
        Finish::Store => *y = sum,
        Finish::Add => *y += sum,
        Finish::Gelu => *y = gelu(sum),
    });
}

#[inline]
fn gelu(x: f32) -> f32 {
    const ROOT_OF_2_OVER_PI: f32 = 0.797_884_6;
    0.5 * x * (1.0 + math::tanh(ROOT_OF_2_OVER_PI * (x + 0.044_715 * x * x * x)))
}

/// Adds the token to the caches and attends to all before it, with a workgroup for each head.
///
/// A head has a row of `keys` for each position, and a row of `values` for each of its numbers.
#[kernel(contract)]
pub fn attend(
    mut group: Group,
    id: WorkgroupId,
    mut scores: Shared<[f32; CONTEXT]>,
    step: &[Step],
    query_key_value: &[f32],
    mut keys: PerGroup<[[f32; HEAD]]>,
    mut values: PerGroup<[[f32; CONTEXT]]>,
    mut out: PerGroup<[f32]>,
) {
    let position = step[0].position as usize;
    let width = query_key_value.len() / 3;
    let part = |which: usize| &query_key_value[which * width + id.x() * HEAD..][..HEAD];
    let (query, key, value) = (part(0), part(1), part(2));
    group.phase(&mut keys.split_at_mut(position).1.split_at_mut(1).0, |_, row| {
        row.copy_from_slice(key);
    });
    group.phase((&mut values, value), |_, (row, value)| row[position] = *value);

    let (mut scores, _) = scores.split_at_mut(position + 1);
    let scale = 1.0 / (HEAD as f32).sqrt();
    group.phase((&mut scores, &keys[..]), |_, (score, key)| *score = dot(query, key) * scale);
    let largest = group.reduce(&scores[..], f32::NEG_INFINITY, |_, score| *score, f32::max);
    let total = group.sum(&mut scores, |_, score| {
        *score = math::exp(*score - largest);
        *score
    });
    group.phase((&mut out, &values[..]), |_, (out, row)| *out = dot(&scores, row) / total);
}

/// Over the length of `a`. Separate sums let the CPU use vectors.
#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b[..a.len()].as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..8 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// The first of the likeliest tokens.
#[kernel]
pub fn choose(mut group: Group, logits: &[f32], mut token: PerGroup<u32>) {
    let largest = group.reduce(logits, f32::NEG_INFINITY, |_, logit| *logit, f32::max);
    let first = group.reduce(
        logits,
        u32::MAX,
        |at, &logit| if logit == largest { at.x() as u32 } else { u32::MAX },
        u32::min,
    );
    group.set(&mut token, first);
}
