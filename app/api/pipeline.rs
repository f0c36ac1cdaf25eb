//! A running graph, and what is known of it before its first batch.

use super::{Backend, Batch, CacheUsage, Error, Graph, ListedSample, Options, Position, Result};
use pasteup_compiler::plan;
use pasteup_data::sampler::Epoch;
use pasteup_runtime::run as engine;
use std::task::Poll;
use std::time::Duration;

wrapper! {
    /// A running graph: an iterator over its batches, which ends after the first error.
    ///
    /// It works a few batches ahead, and no further, so its memory is bounded. Dropping it stops the work.
    Pipeline(engine::Pipeline)
}

impl Pipeline {
    /// Checks the graph, lists its data, and starts on the first batches.
    pub fn new(graph: &Graph, options: Options) -> Result<Self> {
        Ok(Self(engine::Pipeline::new(&graph.0, options.0)?))
    }

    /// Checks the graph and lists its data, but makes and yields nothing until [`Self::resume`].
    pub fn paused(graph: &Graph, options: Options) -> Result<Self> {
        Ok(Self(engine::Pipeline::prepare(&graph.0, options.0)?))
    }

    /// The iterator's next item, unless that takes longer than `timeout`.
    pub fn next_within(&mut self, timeout: Duration) -> Poll<Option<Result<Batch>>> {
        self.0.next_within(timeout).map(|next| Some(next?.map(Batch).map_err(Error)))
    }

    /// Where the next batch starts. It is the same in every shard.
    pub fn next_position(&self) -> Position {
        self.0.next_position()
    }

    /// Resumes from a position, also after an error. The run still ends where it would have.
    ///
    /// The position may be that of a run with another batch size or number of shards. If
    /// [`Self::seed`] and [`Self::listing_hash`] are the same, no sample is lost or repeated.
    pub fn resume(&mut self, position: Position) -> Result<()> {
        Ok(self.0.resume(position)?)
    }

    /// The graph's seed, or the one that the options put in its place.
    pub fn seed(&self) -> u64 {
        self.0.seed()
    }

    /// A hash of the samples' names, labels and weights, in their order. No file is read for it,
    /// and a copy of the data in another folder has the same.
    pub fn listing_hash(&self) -> u64 {
        self.0.listing_hash()
    }

    /// The back end in use; never [`Backend::Auto`].
    pub fn backend(&self) -> Backend {
        self.0.backend().into()
    }

    /// The number of host threads in use.
    pub fn threads(&self) -> usize {
        self.0.threads()
    }

    /// The number of batches in one epoch of this shard.
    pub fn batches_per_epoch(&self) -> u64 {
        self.0.batches_per_epoch()
    }

    /// The number of samples in the whole run, padding included.
    pub fn total_samples(&self) -> u64 {
        self.0.total_samples()
    }

    /// How each epoch is cut into shards and batches.
    pub fn epoch_layout(&self) -> EpochLayout {
        EpochLayout(self.0.epoch())
    }

    /// What is known of each output before the first batch, in the graph's order.
    pub fn outputs(&self) -> Vec<OutputInfo> {
        let info = |((name, is_uniform), classes): (_, Option<plan::Classes>)| OutputInfo {
            name,
            is_uniform,
            classes: classes.map(|classes| match classes {
                plan::Classes::Label => Classes::Label,
                plan::Classes::Instances => Classes::Instances,
                plan::Classes::Pixels { ignore_index } => Classes::Pixels { ignore_index },
            }),
        };
        self.0.uniform_outputs().into_iter().zip(self.0.class_outputs()).map(info).collect()
    }

    /// The names of the data set's classes, in the order of their numbers. An unnamed class is
    /// named by its number. With several readers, they are those of the reader that names the
    /// samples.
    pub fn classes(&self) -> Vec<&str> {
        self.0.classes()
    }

    /// What each Cache node holds so far, in running order.
    pub fn cache_usage(&self) -> Vec<CacheUsage> {
        self.0.cache_usage()
    }

    /// The data set's samples with their boxes, in the order in which they are listed. No image is read.
    pub fn listing(&self) -> impl Iterator<Item = ListedSample> {
        self.0.listing()
    }

    /// Warnings for the user: the checker's, a fallback to the CPU, files left out.
    pub fn notes(&self) -> &[String] {
        self.0.notes()
    }
}

impl Iterator for Pipeline {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        Some(self.0.next()?.map(Batch).map_err(Error))
    }
}

/// One of a graph's outputs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OutputInfo {
    pub name: String,
    /// Whether the graph gives all of its samples one shape, so that they can be stacked.
    pub is_uniform: bool,
    /// The kind of class labels that it holds, if any.
    pub classes: Option<Classes>,
}

/// The kind of class labels that an output holds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Classes {
    /// One class for the whole sample, in the type that its reader gave.
    Label,
    /// One class for each object.
    Instances,
    /// One class for each pixel, with the reader's `ignore_index` for none.
    Pixels { ignore_index: f64 },
}

wrapper! {
    /// How an epoch is cut into shards and batches. A `sample` here is that of a [`Position`].
    #[derive(Clone, Copy)]
    EpochLayout(Epoch)
}

impl EpochLayout {
    /// The samples of all shards, without padding.
    pub fn samples(self) -> u64 {
        self.0.len
    }

    /// The samples of this shard, padding included.
    pub fn slots(self) -> u64 {
        self.0.slots()
    }

    /// The size of all batches but a partial one.
    pub fn batch_size(self) -> usize {
        self.0.batch_size
    }

    /// The number of shards.
    pub fn shards(self) -> usize {
        self.0.shard.count
    }

    /// Whether [`Options::shard_in_blocks`] is set.
    pub fn is_in_blocks(self) -> bool {
        self.0.shard.in_blocks
    }

    /// The number of batches left in an epoch from `sample` on.
    pub fn batches_from(self, sample: u64) -> u64 {
        self.0.batches_from(sample)
    }

    /// The positions, in the epoch's order, of this shard's batch that starts at `sample`. Padding
    /// has the position of the sample that it repeats.
    pub fn batch_at(self, sample: u64) -> Vec<u64> {
        let slots = self.0.batch_at(Position { epoch: 0, sample }).slots;
        slots.iter().map(|slot| slot.position % self.0.len).collect()
    }
}
