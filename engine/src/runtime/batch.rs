//! What a pipeline yields.

use crate::annotation::Annotations;
use crate::error::{Error, Result, suggestion};
use crate::plan::{BatchSpec, Plan, Program, Slot};
use crate::tensor::Tensor;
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
    pub(crate) fn at(program: &Program, epoch: u32, slot: &Slot) -> Self {
        Self { source: program.source(epoch, slot), padding: slot.padding }
    }
}

/// A file that a run has passed over.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// As [`Sample::source`], or the path of a label file that spoils some samples.
    pub source: String,
    /// The error that would have stopped the run.
    pub message: String,
}

impl Skipped {
    /// What tells it from others. Without a reader, only the message does.
    #[doc(hidden)]
    pub fn key(source: &str, message: &str) -> String {
        if source.is_empty() { message } else { source }.to_owned()
    }
}

/// One tensor for each sample and output. Samples may differ in shape.
#[derive(Clone, Debug)]
pub struct Batch {
    pub(super) epoch: u32,
    pub(super) index: u64,
    pub(super) samples: Vec<Sample>,
    pub(super) names: Arc<[String]>,
    pub(super) outputs: Vec<Vec<Tensor>>,
    pub(super) notes: Vec<Vec<Option<Arc<Annotations>>>>,
    pub(super) kernel_time: Option<Duration>,
    pub(super) skipped: Vec<Skipped>,
    /// In an attempt at skipping, the errors of the samples whose tensors are undefined.
    pub(super) failures: Vec<Error>,
}

impl Batch {
    /// The batch that has these outputs of its last plan.
    pub(crate) fn new(
        program: &Program,
        spec: &BatchSpec,
        plan: Plan,
        outputs: Vec<Vec<Tensor>>,
    ) -> Self {
        Self {
            epoch: spec.epoch,
            index: spec.index,
            samples: spec.slots.iter().map(|slot| Sample::at(program, spec.epoch, slot)).collect(),
            names: program.output_names.clone(),
            outputs,
            notes: plan.outputs.into_iter().map(|output| output.notes).collect(),
            kernel_time: None,
            skipped: Vec::new(),
            failures: plan.failures.take(),
        }
    }

    /// One batch of samples from several attempts at it. Each slot names an attempt, and a place in that.
    #[cfg(not(target_arch = "wasm32"))]
    pub(super) fn assemble(attempts: &[Self], slots: &[(usize, usize)]) -> Self {
        let (first, picks) = (&attempts[0], slots.iter().map(|&(of, at)| (&attempts[of], at)));
        let tensors = |n: usize| picks.clone().map(|(of, at)| of.outputs[n][at].clone()).collect();
        let notes = |n: usize| picks.clone().map(|(of, at)| of.notes[n][at].clone()).collect();
        Self {
            samples: picks.clone().map(|(of, at)| of.samples[at].clone()).collect(),
            names: first.names.clone(),
            outputs: (0..first.outputs.len()).map(tensors).collect(),
            notes: (0..first.outputs.len()).map(notes).collect(),
            skipped: Vec::new(),
            failures: Vec::new(),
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

    /// With [`super::OnError::Skip`], the files that the pipeline has passed over for the first time.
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

    /// What rides with a sample of an output, if the options asked for annotations.
    #[doc(hidden)]
    pub fn annotations(&self, output: &str, slot: usize) -> Option<&Annotations> {
        self.notes[self.names.iter().position(|name| name == output)?].get(slot)?.as_deref()
    }

    /// How long pasteup's own kernels ran, if the options asked for that and a GPU ran them.
    #[doc(hidden)]
    pub fn kernel_time(&self) -> Option<Duration> {
        self.kernel_time
    }
}
