//! Records a token's launches once, and replays them.

use crate::kernels::{CONTEXT, Finish, HEAD, Step, attend, choose, embed, linear};
use crate::weights::Weights;
use crate::{Checkpoint, Config};
use anyhow::{Context, Result, ensure};
use kernarg::TensorHost;
use kernarg::prelude::*;
use safetensors::SafeTensors;

/// A model on a device, and the text that it has read.
pub struct Model {
    stream: Stream,
    /// From a token to its last state.
    blocks: Graph,
    /// From that state to the next token. A prompt needs it only once.
    head: Graph,
    step: Buffer<Step>,
    logits: Buffer<f32>,
    chosen: Buffer<u32>,
    position: usize,
}

impl Model {
    /// Uploads the weights, and records the launches.
    pub fn load(stream: &Stream, checkpoint: &Checkpoint) -> Result<Self> {
        let Config { layers, heads, width, context, .. } = checkpoint.config;
        ensure!(
            width == heads * HEAD && context == CONTEXT,
            "the kernels need heads of {HEAD} numbers and a context of {CONTEXT} tokens"
        );
        let bytes = std::fs::read(&checkpoint.weights)?;
        let file = SafeTensors::deserialize(&bytes)
            .with_context(|| format!("cannot read {}", checkpoint.weights.display()))?;
        let weights = Weights { stream, file };
        let (tokens, positions) = (weights.upload("wte.weight")?, weights.upload("wpe.weight")?);
        let vocabulary = tokens.len() / width;

        let step = stream.upload(&[Step::default()])?;
        let (mut state, mut normal) = (stream.zeros(width)?, stream.zeros(width)?);
        let (mut query_key_value, mut attended) = (stream.zeros(3 * width)?, stream.zeros(width)?);
        let mut hidden = stream.zeros(4 * width)?;
        let mut blocks = Graph::new();
        blocks.record(embed::prepare(
            stream,
            Grid::cover(width),
            &step,
            TensorHost::new(&tokens, [vocabulary, width])?,
            TensorHost::new(&positions, [CONTEXT, width])?,
            &mut state,
        )?);
        for layer in 0..layers {
            let norm =
                |name, x: &_, y: &mut _| weights.layer_norm(&format!("h.{layer}.{name}"), x, y);
            let linear = |name, x: &_, finish, y: &mut _| {
                weights.linear(&format!("h.{layer}.{name}"), x, finish, y)
            };
            let attention = attend::prepare(
                stream,
                Grid::workgroups(heads),
                &step,
                &query_key_value,
                stream.zeros(heads * CONTEXT)?.chunks_mut(CONTEXT)?,
                stream.zeros(heads * HEAD)?.chunks_mut(HEAD)?,
                attended.chunks_mut(HEAD)?,
            )?;
            blocks
                .record(norm("ln_1", &state, &mut normal)?)
                .record(linear("attn.c_attn", &normal, Finish::Store, &mut query_key_value)?)
                .record(attention)
                .record(linear("attn.c_proj", &attended, Finish::Add, &mut state)?)
                .record(norm("ln_2", &state, &mut normal)?)
                .record(linear("mlp.c_fc", &normal, Finish::Gelu, &mut hidden)?)
                .record(linear("mlp.c_proj", &hidden, Finish::Add, &mut state)?);
        }

        let (mut logits, mut chosen) = (stream.zeros(vocabulary)?, stream.zeros(1)?);
        let (mut head, rows) = (Graph::new(), Grid::workgroups(vocabulary));
        head.record(weights.layer_norm("ln_f", &state, &mut normal)?)
            .record(linear::prepare(
                stream,
                rows,
                &tokens,
                None,
                &normal,
                Finish::Store,
                &mut logits,
            )?)
            .record(choose::prepare(stream, Grid::workgroups(1), &logits, &mut chosen)?);
        Ok(Self { stream: stream.clone(), blocks, head, step, logits, chosen, position: 0 })
    }

    /// Reads more of the text, and returns the likeliest token after it.
    pub fn predict(&mut self, tokens: &[u32]) -> Result<u32> {
        let length = self.position + tokens.len();
        ensure!((1..=CONTEXT).contains(&length), "a text has 1 to {CONTEXT} tokens, not {length}");
        for &token in tokens {
            self.step.write(&[Step { token, position: self.position as u32 }])?;
            self.blocks.replay(&self.stream)?;
            self.position += 1;
        }
        self.head.replay(&self.stream)?;
        Ok(self.chosen.to_vec()?[0])
    }

    /// Every token's score in the last prediction.
    pub fn logits(&self) -> Result<Vec<f32>> {
        Ok(self.logits.to_vec()?)
    }

    /// Forgets the text.
    pub fn restart(&mut self) {
        self.position = 0;
    }
}
