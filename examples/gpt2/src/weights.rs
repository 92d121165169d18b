//! Moves a checkpoint's tensors to a device, and prepares the launches that use them.

use crate::kernels::{Finish, layer_norm, linear, transpose};
use anyhow::{Result, ensure};
use kernarg::prelude::*;
use kernarg::{Prepared, TensorHost};
use safetensors::{Dtype, SafeTensors};

/// A prepared launch keeps its buffers, so nothing here has to.
pub struct Weights<'a> {
    pub stream: &'a Stream,
    pub file: SafeTensors<'a>,
}

impl Weights<'_> {
    pub fn upload(&self, name: &str) -> Result<Buffer<f32>> {
        let tensor = self.file.tensor(&format!("transformer.{name}"))?;
        ensure!(tensor.dtype() == Dtype::F32, "{name} holds {}, and not F32", tensor.dtype());
        // The file need not align its tensors.
        let numbers = tensor.data().as_chunks().0.iter().copied().map(f32::from_le_bytes);
        Ok(self.stream.upload(&numbers.collect::<Vec<_>>())?)
    }

    fn weight_and_bias(&self, name: &str) -> Result<[Buffer<f32>; 2]> {
        Ok([self.upload(&format!("{name}.weight"))?, self.upload(&format!("{name}.bias"))?])
    }

    pub fn layer_norm(
        &self,
        name: &str,
        x: &Buffer<f32>,
        y: &mut Buffer<f32>,
    ) -> Result<Prepared<layer_norm>> {
        let ([gain, bias], y) = (self.weight_and_bias(name)?, y.chunks_mut(x.len())?);
        Ok(layer_norm::prepare(self.stream, Grid::workgroups(1), x, &gain, &bias, y)?)
    }

    pub fn linear(
        &self,
        name: &str,
        x: &Buffer<f32>,
        finish: Finish,
        y: &mut Buffer<f32>,
    ) -> Result<Prepared<linear>> {
        let ([stored, bias], inputs, outputs) = (self.weight_and_bias(name)?, x.len(), y.len());
        let mut rows = self.stream.zeros(stored.len())?;
        transpose::launch(
            self.stream,
            Grid::cover([inputs, outputs]),
            TensorHost::new(&stored, [inputs, outputs])?,
            rows.matrix_mut(outputs, inputs)?,
        )?;
        let grid = Grid::workgroups(outputs);
        Ok(linear::prepare(self.stream, grid, &rows, Some(&bias), x, finish, y)?)
    }
}
