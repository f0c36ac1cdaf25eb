//! How to run a graph.

use super::Value;
use pasteup_runtime::run as engine;
use std::fmt;

mirrored_enum! {
    /// The back end that processes pixels.
    #[derive(Default)]
    Backend = engine::Backend {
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
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        engine::Backend::from(*self).fmt(f)
    }
}

mirrored_enum! {
    /// What happens to the samples that don't fill an epoch's last batch.
    #[derive(Default)]
    LastBatch = pasteup_data::sampler::LastBatch {
        /// They make a smaller batch. A shard that has none left gets one repeat, marked as padding.
        #[default]
        Partial,
        /// They are left out.
        Drop,
        /// Repeats, marked as padding, fill the batch.
        Pad,
    }
}

mirrored_enum! {
    /// What a run does at a sample that can't be made, such as a broken file.
    #[derive(Default)]
    OnError = engine::OnError {
        /// The run ends with the error of the first bad sample in reading order.
        #[default]
        Stop,
        /// The sample's slot takes the next one that works, marked as padding, and no other slot moves.
        /// The run still ends if nearly every sample fails.
        Skip,
    }
}

mirrored_enum! {
    /// Where [`Options::handover`] puts a batch.
    Handover = engine::Handover {
        Host,
        /// On the GPU if the back end is CUDA, and else on the host.
        Cuda,
    }
}

wrapper! {
    /// How to run a graph. By default: one epoch, on the best back end, with a thread for each core.
    #[derive(Clone, Default)]
    #[must_use]
    Options(engine::Options)
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a variable another value. A relative path starts at the working directory.
    pub fn set(self, variable: &str, value: impl Into<Value>) -> Self {
        Self(self.0.set(variable, value.into().0))
    }

    /// Replaces the graph's seed.
    pub fn seed(self, seed: u64) -> Self {
        Self(self.0.seed(seed))
    }

    /// Replaces the graph's batch size.
    pub fn batch_size(self, batch_size: usize) -> Self {
        Self(self.0.batch_size(batch_size))
    }

    /// Chooses the back end.
    pub fn backend(self, backend: Backend) -> Self {
        Self(self.0.backend(backend.into()))
    }

    /// Selects a CUDA device by its index among the visible ones, from 0.
    pub fn cuda_ordinal(self, ordinal: u16) -> Self {
        Self(self.0.cuda_ordinal(ordinal))
    }

    /// How many threads read, plan and compute on the host. Results don't depend on it.
    pub fn threads(self, threads: usize) -> Self {
        Self(self.0.threads(threads))
    }

    /// Runs this many epochs.
    pub fn epochs(self, epochs: u32) -> Self {
        Self(self.0.epochs(epochs))
    }

    /// Runs this many batches, over as many epochs as that takes.
    pub fn batches(self, batches: u64) -> Self {
        Self(self.0.batches(batches))
    }

    /// Takes shard `index`, from 0, of `count`. Shards are disjoint, cover the epoch and have as
    /// many batches; one that would be a batch short ends in padding.
    pub fn shard(self, index: usize, count: usize) -> Self {
        Self(self.0.shard(index, count))
    }

    /// With `true`, each shard takes a contiguous block of each step's samples, instead of every
    /// `count`th. The shards' batches, concatenated, are then in the epoch's order, with all
    /// padding last.
    pub fn shard_in_blocks(self, in_blocks: bool) -> Self {
        Self(self.0.shard_in_blocks(in_blocks))
    }

    /// What to do with the samples that don't fill an epoch's last batch.
    pub fn last_batch(self, last_batch: LastBatch) -> Self {
        Self(self.0.last_batch(last_batch.into()))
    }

    /// What a [`Pipeline`](super::Pipeline) does at a bad sample. A debugger always stops there.
    pub fn on_error(self, on_error: OnError) -> Self {
        Self(self.0.on_error(on_error.into()))
    }

    /// Makes each output's samples contiguous in memory, so that a framework can take them as one
    /// array. No two outputs then share memory.
    pub fn handover(self, handover: Handover) -> Self {
        Self(self.0.handover(handover.into()))
    }

    /// With `false`, every node runs as a step of its own. The results are the same.
    pub fn fuse(self, fuse: bool) -> Self {
        Self(self.0.fuse(fuse))
    }

    /// With `true`, the Python and CUDA code that the graph carries may run. It can do whatever your
    /// program can, so allow it only for graphs that you trust.
    pub fn allow_code(self, allow_code: bool) -> Self {
        Self(self.0.allow_code(allow_code))
    }
}
