//! A kernel's data, and the ways to run it.

use bytemuck::{Pod, cast_slice};
use kernarg::prelude::*;
use kernarg::{Buffer, Stream};

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// A problem that is loaded somewhere.
pub trait Run {
    /// Runs the kernel once, and need not wait for it.
    fn start(&mut self) -> Outcome {
        self.run()
    }
    /// Runs the kernel once, and waits for it.
    fn run(&mut self) -> Outcome;
    /// The output's bytes.
    fn output(&self) -> Outcome<Vec<u8>>;
}

/// A [`Problem`] of any element types.
pub trait Workload {
    /// Its size, and one more number if the kernel takes one.
    fn scalars(&self) -> (usize, Option<f32>);
    /// The workgroups, and the items in each.
    fn grid(&self) -> [[usize; 2]; 2];
    /// The inputs, and last what the output starts as.
    fn buffers(&self) -> Vec<&[u8]>;
    fn on_device(&self, device: &Device) -> Outcome<Box<dyn Run + '_>>;
    fn on_rayon(&self) -> Box<dyn Run + '_>;
    /// Runs what has not run yet, and compares every element with the expected one.
    fn check(&self, fresh: &mut dyn Run) -> Outcome;
}

pub struct Problem<I: Plain, O: Plain> {
    pub n: usize,
    pub factor: Option<f32>,
    pub workgroups: [usize; 2],
    pub workgroup: [usize; 2],
    pub inputs: Vec<Vec<I>>,
    pub start: Vec<O>,
    /// From a plain sequential loop, in `f64` where the kernel rounds.
    pub expected: Vec<f64>,
    /// The error allowed, as a share of the largest expected value.
    pub tolerance: f64,
    pub launch: Launch<I, O>,
    pub rayon: fn(usize, &[Vec<I>], &mut [O]),
}

type Launch<I, O> = fn(&Stream, Grid, usize, &[Buffer<I>], &mut Buffer<O>) -> kernarg::Result<()>;

impl<I: Plain + Pod, O: Plain + Pod + Into<f64>> Workload for Problem<I, O> {
    fn scalars(&self) -> (usize, Option<f32>) {
        (self.n, self.factor)
    }

    fn grid(&self) -> [[usize; 2]; 2] {
        [self.workgroups, self.workgroup]
    }

    fn buffers(&self) -> Vec<&[u8]> {
        self.inputs.iter().map(|input| cast_slice(input)).chain([cast_slice(&self.start)]).collect()
    }

    fn on_device(&self, device: &Device) -> Outcome<Box<dyn Run + '_>> {
        let inputs = self.inputs.iter().map(|input| device.upload(input));
        Ok(Box::new(OnDevice {
            problem: self,
            device: device.clone(),
            inputs: inputs.collect::<Result<_, _>>()?,
            output: device.upload(&self.start)?,
        }))
    }

    fn on_rayon(&self) -> Box<dyn Run + '_> {
        Box::new(OnRayon { problem: self, output: self.start.clone() })
    }

    fn check(&self, fresh: &mut dyn Run) -> Outcome {
        fresh.run()?;
        let (bytes, mut output) = (fresh.output()?, self.start.clone());
        bytemuck::cast_slice_mut(&mut output).copy_from_slice(&bytes);
        assert_eq!(output.len(), self.expected.len());
        let largest = self.expected.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let is_close = |got: f64, expected: f64| (got - expected).abs() <= self.tolerance * largest;
        let mut pairs = output.into_iter().map(Into::into).zip(&self.expected).enumerate();
        match pairs.find(|&(_, (got, &expected))| !is_close(got, expected)) {
            Some((at, (got, expected))) => {
                Err(format!("element {at} is {got}, and should be {expected}").into())
            }
            None => Ok(()),
        }
    }
}

struct OnDevice<'a, I: Plain, O: Plain> {
    problem: &'a Problem<I, O>,
    device: Device,
    inputs: Vec<Buffer<I>>,
    output: Buffer<O>,
}

impl<I: Plain, O: Plain + Pod> Run for OnDevice<'_, I, O> {
    fn start(&mut self) -> Outcome {
        let Problem { n, workgroups, launch, .. } = *self.problem;
        Ok(launch(&self.device, Grid::workgroups(workgroups), n, &self.inputs, &mut self.output)?)
    }

    fn run(&mut self) -> Outcome {
        self.start()?;
        Ok(self.device.synchronize()?)
    }

    fn output(&self) -> Outcome<Vec<u8>> {
        Ok(cast_slice(&self.output.to_vec()?).to_vec())
    }
}

struct OnRayon<'a, I: Plain, O: Plain> {
    problem: &'a Problem<I, O>,
    output: Vec<O>,
}

impl<I: Plain, O: Plain + Pod> Run for OnRayon<'_, I, O> {
    fn run(&mut self) -> Outcome {
        (self.problem.rayon)(self.problem.n, &self.problem.inputs, &mut self.output);
        Ok(())
    }

    fn output(&self) -> Outcome<Vec<u8>> {
        Ok(cast_slice(&self.output).to_vec())
    }
}
