//! What a pipeline yields.

use pasteup_compiler::plan::CompiledGraph;
use pasteup_data::sampler::{BatchSpec, Slot};
use pasteup_ir::annotation::Annotations;
use pasteup_ir::error::{Error, Result, suggestion};
use pasteup_ir::plan::Plan;
use pasteup_ir::tensor::Tensor;
use std::sync::Arc;
use std::time::Duration;

/// Where one sample of a batch came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sample {
    /// Its file, relative to the data set. Empty if the graph has no reader.
    pub source: String,
    /// Whether it is a repeat that only fills a slot.
    pub padding: bool,
}

impl Sample {
    pub(crate) fn at(compiled: &CompiledGraph, epoch: u32, slot: &Slot) -> Self {
        Self { source: compiled.source(epoch, slot), padding: slot.padding }
    }
}

/// A file that a run has skipped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// As [`Sample::source`], or the path of a label file that invalidates some samples.
    pub source: String,
    /// The error that would have stopped the run.
    pub message: String,
}

/// The key by which [`Skipped`] files are deduplicated: the source, or without a reader the
/// message.
pub(crate) fn skipped_key(source: &str, message: &str) -> String {
    if source.is_empty() { message } else { source }.to_owned()
}

/// One tensor for each sample and output. Samples may differ in shape.
#[derive(Clone, Debug)]
pub struct Batch {
    pub(super) epoch: u32,
    pub(super) index: u64,
    pub(super) samples: Vec<Sample>,
    pub(super) names: Arc<[String]>,
    pub(super) outputs: Vec<Vec<Tensor>>,
    pub(super) annotations: Vec<Vec<Option<Arc<Annotations>>>>,
    pub(super) kernel_time: Option<Duration>,
    pub(super) fallbacks: usize,
    pub(super) skipped: Vec<Skipped>,
    /// Under `OnError::Skip`, the errors of this attempt's failed samples, whose tensors are
    /// undefined.
    pub(super) failures: Vec<Error>,
}

impl Batch {
    /// Builds a batch from its last stage's `plan` and that plan's `outputs`.
    pub(crate) fn new(
        compiled: &CompiledGraph,
        spec: &BatchSpec,
        plan: Plan,
        outputs: Vec<Vec<Tensor>>,
    ) -> Self {
        Self {
            epoch: spec.epoch,
            index: spec.index,
            samples: spec.slots.iter().map(|slot| Sample::at(compiled, spec.epoch, slot)).collect(),
            names: compiled.output_names.clone(),
            outputs,
            annotations: plan.outputs.into_iter().map(|output| output.annotations).collect(),
            kernel_time: None,
            fallbacks: 0,
            skipped: Vec::new(),
            failures: plan.failures.take(),
        }
    }

    /// Combines several attempts at a batch. Each slot is an attempt's index and a sample's index
    /// in it.
    pub(super) fn assemble(attempts: &[Self], slots: &[(usize, usize)]) -> Self {
        let (first, picks) = (&attempts[0], slots.iter().map(|&(of, at)| (&attempts[of], at)));
        let tensors = |n: usize| picks.clone().map(|(of, at)| of.outputs[n][at].clone()).collect();
        let annotations =
            |n: usize| picks.clone().map(|(of, at)| of.annotations[n][at].clone()).collect();
        Self {
            samples: picks.clone().map(|(of, at)| of.samples[at].clone()).collect(),
            names: first.names.clone(),
            outputs: (0..first.outputs.len()).map(tensors).collect(),
            annotations: (0..first.outputs.len()).map(annotations).collect(),
            skipped: Vec::new(),
            failures: Vec::new(),
            fallbacks: attempts.iter().map(|attempt| attempt.fallbacks).sum(),
            ..*first
        }
    }

    /// The epoch, from 0.
    pub fn epoch(&self) -> u32 {
        self.epoch
    }

    /// The batch's number in its epoch, from 0.
    pub fn index(&self) -> u64 {
        self.index
    }

    /// The samples, in the order of each output's tensors.
    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// With [`super::OnError::Skip`], the skipped files that no earlier batch has listed.
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    /// The tensors of the graph's output of this name.
    pub fn output(&self, name: &str) -> Result<&[Tensor]> {
        self.outputs().find(|(own, _)| *own == name).map(|(_, tensors)| tensors).ok_or_else(|| {
            let hint = suggestion(name, self.names.iter().map(String::as_str));
            Error::invalid(format!("the graph has no output {name:?}{hint}"))
        })
    }

    /// Each output's name and tensors, in the graph's order.
    pub fn outputs(&self) -> impl Iterator<Item = (&str, &[Tensor])> {
        self.names.iter().map(String::as_str).zip(self.outputs.iter().map(Vec::as_slice))
    }

    /// The annotations of one sample of an output, if the options asked for annotations.
    pub fn annotations(&self, output: &str, slot: usize) -> Option<&Annotations> {
        self.annotations[self.names.iter().position(|name| name == output)?].get(slot)?.as_deref()
    }

    /// How many jobs ran on the CPU because they exceeded the GPU's limits.
    pub fn fallbacks(&self) -> usize {
        self.fallbacks
    }

    /// How long pasteup's own kernels ran, if the options asked for that and a GPU ran them.
    pub fn kernel_time(&self) -> Option<Duration> {
        self.kernel_time
    }
}
