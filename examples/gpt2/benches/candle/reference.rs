//! The same model in candle, from the same file. It shares no arithmetic with the kernels.

use anyhow::Result;
use candle_core::{DType, Device, IndexOp, Tensor};
use candle_nn::kv_cache::KvCache;
use candle_nn::{LayerNorm, Linear, VarBuilder, layer_norm, ops};
use gpt2::{Checkpoint, Config};

const EPSILON: f64 = 1e-5;

/// Which of a matrix's weights are neighbours. That changes candle's speed.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    ByInput,
    ByOutput,
}

impl Order {
    /// `weight` has a row for each output.
    fn linear(self, weight: &Tensor, bias: Option<Tensor>) -> Result<Linear> {
        let weight = match self {
            Self::ByInput => weight.t()?.contiguous()?.t()?,
            Self::ByOutput => weight.contiguous()?,
        };
        Ok(Linear::new(weight, bias))
    }
}

struct Block {
    norms: [LayerNorm; 2],
    query_key_value: Linear,
    projection: Linear,
    up: Linear,
    down: Linear,
    cache: KvCache,
}

impl Block {
    fn load(file: &VarBuilder, config: Config, order: Order) -> Result<Self> {
        let width = config.width;
        let norm = |name| layer_norm(width, EPSILON, file.pp(name));
        let linear = |name, inputs, outputs| {
            let file = file.pp(name);
            let weight = file.get((inputs, outputs), "weight")?.t()?;
            order.linear(&weight, Some(file.get(outputs, "bias")?))
        };
        Ok(Self {
            norms: [norm("ln_1")?, norm("ln_2")?],
            query_key_value: linear("attn.c_attn", width, 3 * width)?,
            projection: linear("attn.c_proj", width, width)?,
            up: linear("mlp.c_fc", width, 4 * width)?,
            down: linear("mlp.c_proj", 4 * width, width)?,
            cache: KvCache::new(1, config.context),
        })
    }

    fn forward(&mut self, x: &Tensor, mask: Option<&Tensor>, heads: usize) -> Result<Tensor> {
        let (count, width) = x.dims2()?;
        let all = x.apply(&self.norms[0])?.apply(&self.query_key_value)?;
        let all = all.reshape((count, 3, heads, ()))?.permute((1, 2, 0, 3))?.contiguous()?;
        let (keys, values) = self.cache.append(&all.i(1)?, &all.i(2)?)?;
        let mut scores = (all.i(0)?.matmul(&keys.t()?)? / ((width / heads) as f64).sqrt())?;
        if let Some(mask) = mask {
            scores = scores.broadcast_add(mask)?;
        }
        let attended = ops::softmax_last_dim(&scores)?.matmul(&values)?;
        let x =
            (x + attended.transpose(0, 1)?.reshape((count, width))?.apply(&self.projection)?)?;
        Ok((&x + x.apply(&self.norms[1])?.apply(&self.up)?.gelu()?.apply(&self.down)?)?)
    }
}

pub struct Reference {
    heads: usize,
    tokens: Tensor,
    positions: Tensor,
    blocks: Vec<Block>,
    norm: LayerNorm,
    head: Linear,
    position: usize,
    pub logits: Tensor,
}

impl Reference {
    pub fn load(checkpoint: &Checkpoint, order: Order) -> Result<Self> {
        let config = checkpoint.config;
        let tensors = candle_core::safetensors::load(&checkpoint.weights, &Device::Cpu)?;
        let file = VarBuilder::from_tensors(tensors, DType::F32, &Device::Cpu).pp("transformer");
        let tokens = file.get_unchecked("wte.weight")?;
        let block = |layer| Block::load(&file.pp("h").pp(layer), config, order);
        Ok(Self {
            heads: config.heads,
            positions: file.get_unchecked("wpe.weight")?,
            blocks: (0..config.layers).map(block).collect::<Result<_>>()?,
            norm: layer_norm(config.width, EPSILON, file.pp("ln_f"))?,
            head: order.linear(&tokens, None)?,
            tokens,
            position: 0,
            logits: Tensor::zeros(0, DType::F32, &Device::Cpu)?,
        })
    }

    /// Reads the tokens as one batch, and returns the likeliest after them.
    pub fn predict(&mut self, tokens: &[u32]) -> Result<u32> {
        let (start, count) = (self.position, tokens.len());
        self.position += count;
        let hide_later =
            |row| (0..self.position).map(move |at| if at > row { f32::NEG_INFINITY } else { 0.0 });
        let mask = (count > 1).then(|| {
            Tensor::from_iter((start..self.position).flat_map(hide_later), &Device::Cpu)?
                .reshape((count, ()))
        });
        let mask = mask.transpose()?;
        let embedded = self.tokens.embedding(&Tensor::new(tokens, &Device::Cpu)?)?;
        let mut x = (embedded + self.positions.narrow(0, start, count)?)?;
        for block in &mut self.blocks {
            x = block.forward(&x, mask.as_ref(), self.heads)?;
        }
        self.logits = x.i(count - 1..)?.apply(&self.norm)?.apply(&self.head)?.squeeze(0)?;
        Ok(self.logits.argmax(0)?.to_scalar()?)
    }

    pub fn restart(&mut self) {
        self.position = 0;
        self.blocks.iter_mut().for_each(|block| block.cache.reset());
    }
}
