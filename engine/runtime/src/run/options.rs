//! How to run a graph.

use pasteup_compiler::check::Overrides;
use pasteup_compiler::graph::Value;
use pasteup_compiler::ops::AnnotationLevel;
use pasteup_compiler::plan::{CompiledGraph, Feeds};
use pasteup_data::sampler::{Epoch, LastBatch, Shard};
use pasteup_data::{Disk, Storage};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::executor::Kernels;
use pasteup_ir::primitive::Processor;
use pasteup_ir::tensor::Tensor;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

/// The back end that processes pixels.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
pub enum Backend {
    /// CUDA if it works here. Otherwise, with a note, wgpu on a real GPU, or else the CPU.
    #[default]
    Auto,
    /// Opens no GPU library.
    Cpu,
    /// An error if CUDA doesn't work here.
    Cuda,
    /// Vulkan, Metal or Direct3D 12, on any adapter. An error if there is none.
    Wgpu,
}

impl From<Processor> for Backend {
    fn from(processor: Processor) -> Self {
        match processor {
            Processor::Cpu => Self::Cpu,
            Processor::Cuda(_) => Self::Cuda,
            Processor::Wgpu => Self::Wgpu,
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Auto => "auto",
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
            Self::Wgpu => "wgpu",
        })
    }
}

/// What a run does at a sample that can't be made, such as a broken file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnError {
    /// The run ends with the error of the first bad sample in reading order.
    #[default]
    Stop,
    /// The sample's slot takes the next one that works, marked as padding, and no other slot moves.
    /// The run still ends if nearly every sample fails.
    Skip,
}

/// Where a framework wants its batches. Each output's samples are then contiguous.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handover {
    Host,
    /// On the GPU if the back end is CUDA, and else on the host.
    Cuda,
}

#[derive(Clone, Copy, Debug)]
enum Length {
    Epochs(u32),
    Batches(u64),
}

/// How to run a graph. By default: one epoch, on the best back end, with a thread for each core.
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(super) overrides: Overrides,
    pub(crate) backend: Backend,
    pub(super) storage: Arc<dyn Storage>,
    pub(super) wgpu: Option<Arc<pasteup_wgpu::Gpu>>,
    pub(super) cuda_ordinal: u16,
    pub(super) handover: Option<Handover>,
    pub(super) threads: Option<usize>,
    length: Length,
    pub(super) shard: Shard,
    pub(super) last_batch: LastBatch,
    pub(super) on_error: OnError,
    pub(super) fuse: bool,
    pub(super) feeds: Feeds,
    pub(super) unlisted: Vec<PathBuf>,
    pub(super) laps: u64,
    pub(super) annotation_level: AnnotationLevel,
    pub(super) exports_labels: bool,
    pub(super) poison: bool,
    pub(super) time_kernels: bool,
    pub(super) kernels: Kernels,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            overrides: Overrides::default(),
            backend: Backend::Auto,
            storage: Arc::new(Disk::default()),
            wgpu: None,
            cuda_ordinal: 0,
            handover: None,
            threads: None,
            length: Length::Epochs(1),
            shard: Shard::default(),
            last_batch: LastBatch::Partial,
            on_error: OnError::Stop,
            fuse: true,
            feeds: Feeds::new(),
            unlisted: Vec::new(),
            laps: 1,
            annotation_level: AnnotationLevel::Nothing,
            exports_labels: false,
            poison: false,
            time_kernels: false,
            kernels: Kernels::Ready,
        }
    }
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a variable another value. A relative path starts at the working directory.
    pub fn set(mut self, variable: &str, value: impl Into<Value>) -> Self {
        self.overrides.variables.insert(variable.to_owned(), value.into());
        self
    }

    /// Replaces the graph's seed.
    pub fn seed(mut self, seed: u64) -> Self {
        self.overrides.seed = Some(seed);
        self
    }

    /// Replaces the graph's batch size.
    pub fn batch_size(mut self, batch_size: usize) -> Self {
        self.overrides.batch_size = Some(batch_size);
        self
    }

    /// Chooses the back end.
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// How many threads read, plan and compute on the host. Results don't depend on it.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Runs this many epochs.
    pub fn epochs(self, epochs: u32) -> Self {
        Self { length: Length::Epochs(epochs), ..self }
    }

    /// Runs this many batches, over as many epochs as that takes.
    pub fn batches(self, batches: u64) -> Self {
        Self { length: Length::Batches(batches), ..self }
    }

    /// Takes shard `index`, from 0, of `count`. Shards are disjoint, cover the epoch and have as
    /// many batches; one that would be a batch short ends in padding.
    pub fn shard(self, index: usize, count: usize) -> Self {
        Self { shard: Shard { index, count, ..self.shard }, ..self }
    }

    /// See [`Shard::in_blocks`].
    pub fn shard_in_blocks(self, in_blocks: bool) -> Self {
        Self { shard: Shard { in_blocks, ..self.shard }, ..self }
    }

    /// What to do with the samples that don't fill an epoch's last batch.
    pub fn last_batch(self, last_batch: LastBatch) -> Self {
        Self { last_batch, ..self }
    }

    /// What a [`super::Pipeline`] does at a bad sample. A debugger always stops there.
    pub fn on_error(self, on_error: OnError) -> Self {
        Self { on_error, ..self }
    }

    /// With `false`, every node runs as a step of its own. The results are the same.
    pub fn fuse(self, fuse: bool) -> Self {
        Self { fuse, ..self }
    }

    /// With `true`, the Python and CUDA code that the graph carries may run. It can do whatever your
    /// program can, so allow it only for graphs that you trust.
    pub fn allow_code(mut self, allow_code: bool) -> Self {
        self.overrides.allows_code = allow_code;
        self
    }

    /// Supplies the batches that the `Feed()` node with this id cycles through.
    pub fn feed(mut self, node: &str, batches: Vec<Vec<Tensor>>) -> Self {
        self.overrides.fed.push(node.to_owned());
        self.feeds.insert(node.to_owned(), batches);
        self
    }

    /// Reads all data through this, in the place of the file system.
    pub fn storage(self, storage: Arc<dyn Storage>) -> Self {
        Self { storage, ..self }
    }

    /// Hides an output folder from the readers. Its path must be absolute, with symbolic links
    /// resolved.
    pub fn unlist(mut self, folder: PathBuf) -> Self {
        self.unlisted.push(folder);
        self
    }

    /// Runs on this wgpu device rather than the process's.
    pub fn wgpu(self, gpu: Arc<pasteup_wgpu::Gpu>) -> Self {
        Self { backend: Backend::Wgpu, wgpu: Some(gpu), ..self }
    }

    /// Selects a CUDA device by its index among the visible ones.
    pub fn cuda_ordinal(self, cuda_ordinal: u16) -> Self {
        Self { cuda_ordinal, ..self }
    }

    pub fn handover(self, handover: Handover) -> Self {
        Self { handover: Some(handover), ..self }
    }

    /// Goes through the data set this many times an epoch, so that a small one fills its batches.
    pub fn laps(self, laps: u32) -> Self {
        Self { laps: laps.into(), ..self }
    }

    /// Hands annotations out with the batches, for [`super::Batch::annotations`].
    pub fn annotated(self) -> Self {
        Self { annotation_level: AnnotationLevel::Annotations, ..self }
    }

    /// Like [`Self::annotated`], for a run that exports labels: an error in any label field stops
    /// it.
    pub fn exporting(self) -> Self {
        Self { exports_labels: true, ..self.annotated() }
    }

    /// Fills memory with a pattern before each use, so that a test sees a byte that nothing wrote.
    pub fn poison(self) -> Self {
        Self { poison: true, ..self }
    }

    /// Runs one batch at a time and times its kernels, for [`super::Batch::kernel_time`].
    pub fn time_kernels(self) -> Self {
        Self { time_kernels: true, kernels: Kernels::Specialised, ..self }
    }

    /// Chooses CUDA's kernels, for a test or a measurement.
    pub fn kernels(self, kernels: Kernels) -> Self {
        Self { kernels, ..self }
    }

    /// How the compiled graph's epochs are cut, and how many batches the run has.
    pub(super) fn schedule(&self, compiled: &CompiledGraph) -> Result<(Epoch, u64)> {
        let (len, batch_size) =
            (compiled.epoch_len() as u64 * self.laps, compiled.checked.batch_size);
        let epoch = Epoch { len, batch_size, shard: self.shard, last_batch: self.last_batch };
        if epoch.batches() == 0 {
            let count = self.shard.count;
            let each =
                if count > 1 { format!(" in each of {count} shards") } else { String::new() };
            fail!(
                "{len} samples don't fill one batch of {batch_size}{each}; keep the partial batch, or lower the batch size"
            );
        }
        let total = match self.length {
            Length::Epochs(epochs) => epoch.batches().saturating_mul(epochs.into()),
            Length::Batches(batches) => batches,
        };
        Ok((epoch, total))
    }

    pub fn overrides(&self) -> &Overrides {
        &self.overrides
    }
}
