//! A batch of a run.

use super::{Result, Sample, Skipped, Tensor};
use bytemuck::TransparentWrapper;

wrapper! {
    /// One tensor for each sample and output. Samples may differ in shape.
    #[derive(Clone)]
    Batch(pasteup_runtime::run::Batch)
}

impl Batch {
    /// The epoch, from 0.
    pub fn epoch(&self) -> u32 {
        self.0.epoch()
    }

    /// The batch's number in its epoch, from 0.
    pub fn index(&self) -> u64 {
        self.0.index()
    }

    /// The samples, in the order of each output's tensors.
    pub fn samples(&self) -> &[Sample] {
        self.0.samples()
    }

    /// With [`OnError::Skip`](super::OnError::Skip), the skipped files that no earlier batch has
    /// listed.
    pub fn skipped(&self) -> &[Skipped] {
        self.0.skipped()
    }

    /// How many jobs (one step of one sample) ran on the CPU because they exceeded the GPU's
    /// limits.
    pub fn fallbacks(&self) -> usize {
        self.0.fallbacks()
    }

    /// The tensors of the graph's output of this name.
    pub fn output(&self, name: &str) -> Result<&[Tensor]> {
        Ok(Tensor::wrap_slice(self.0.output(name)?))
    }

    /// Each output's name and tensors, in the graph's order.
    pub fn outputs(&self) -> impl Iterator<Item = (&str, &[Tensor])> {
        self.0.outputs().map(|(name, tensors)| (name, Tensor::wrap_slice(tensors)))
    }
}
