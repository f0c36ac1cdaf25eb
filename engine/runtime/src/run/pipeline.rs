//! A running graph, which hands out its batches in order.

use super::cache::{CacheUsage, Caches};
use super::drop_invalid::drop_invalid;
use super::opening::open_readers;
use super::placing::{Placed, place};
use super::prefetch::{Prefetch, PrefetchWorker};
use super::{Backend, Batch, BatchDriver, ListedSample, OnError, Options, Shared, Skipped};
use pasteup_compiler::graph::Graph;
use pasteup_compiler::ops::has_one_shape;
use pasteup_compiler::plan::{Classes, CompiledGraph};
use pasteup_data::sampler::{Epoch, Position};
use pasteup_data::{Dataset, Entry, HidingStorage};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::Escape;
use pasteup_ir::parallel::Threads;
use pollster::block_on;
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::RecvTimeoutError;
use std::task::Poll;
use std::thread::JoinHandle;
use std::time::Duration;

const MAX_THREADS: usize = 1024;

/// A running graph: an iterator over its batches, which ends after the first error.
///
/// It works a few batches ahead, and no further, so its memory is bounded. Dropping it stops the work.
pub struct Pipeline {
    shared: Arc<Shared>,
    /// Worker `n` makes the batches `n`, `n + prefetch.workers` and so on after `first`.
    workers: Vec<PrefetchWorker>,
    prefetch: Prefetch,
    /// The workers' threads that were told to stop after an error, and are not yet joined.
    stopping: Vec<JoinHandle<()>>,
    /// Makes batches on the caller's thread: in a browser, and to redo a batch whose device was
    /// lost.
    own_driver: Option<BatchDriver>,
    /// The position at which the workers started; `first` is that batch's number in the run.
    start: Position,
    first: u64,
    next: u64,
    total: u64,
    notes: Vec<String>,
    /// The files that a batch has listed as skipped.
    listed: HashSet<String>,
    /// The bad label files and archives, which the next batch will list as skipped.
    label_errors: Vec<Skipped>,
}

impl Pipeline {
    /// Checks the graph, lists its data, and starts on the first batches.
    pub fn new(graph: &Graph, options: Options) -> Result<Self> {
        let mut pipeline = Self::prepare(graph, options)?;
        pipeline.seek(0)?;
        Ok(pipeline)
    }

    /// A driver for the caller to make any of the run's batches with.
    pub(crate) async fn driver(&self) -> Result<BatchDriver> {
        BatchDriver::new(self.shared.clone()).await
    }

    /// Where the next batch starts. It is the same in every shard.
    pub fn next_position(&self) -> Position {
        self.epoch().position_after(self.start, self.next - self.first)
    }

    /// Resumes from a position, also after an error. The run still ends where it would have.
    ///
    /// The position may be that of a run with another batch size or number of shards. If
    /// [`Self::seed`] and [`Self::listing_hash`] are the same, no sample is lost or repeated.
    pub fn resume(&mut self, position: Position) -> Result<()> {
        if position == self.next_position() && !self.workers.is_empty() {
            return Ok(());
        }
        self.stop();
        let (epoch, Prefetch { workers: count, plans_ahead }) = (self.epoch(), self.prefetch);
        self.first = epoch.number_at(position).min(self.total);
        (self.start, self.next) = (position, self.first);
        let left = self.total - self.first;
        let start = |offset| {
            let own = (offset..left).step_by(count);
            let positions = own.map(move |batches| epoch.position_after(position, batches));
            let driver = block_on(self.driver())?;
            self.workers.push(PrefetchWorker::start(driver, positions, plans_ahead)?);
            Ok(())
        };
        (0..left).take(count).try_for_each(start).inspect_err(|_| self.stop())
    }

    /// Resumes from the run's batch of this number.
    pub fn seek(&mut self, number: u64) -> Result<()> {
        self.resume(self.epoch().position_after(Position::default(), number.min(self.total)))
    }

    fn stop(&mut self) {
        self.stopping.extend(self.workers.drain(..).map(PrefetchWorker::stop));
        for thread in self.stopping.drain(..) {
            // A worker's failure has been reported through its channel.
            let _ = thread.join();
        }
    }

    /// The blocking form of [`Self::open`].
    pub fn prepare(graph: &Graph, options: Options) -> Result<Self> {
        block_on(Self::open(graph, options))
    }

    /// Checks the graph and lists its data. Nothing is prefetched until [`Self::resume`].
    pub async fn open(graph: &Graph, options: Options) -> Result<Self> {
        let threads = options
            .threads
            .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        if !(1..=MAX_THREADS).contains(&threads) {
            return Err(Error::invalid(format!(
                "{threads} threads can't run a graph; use 1 to {MAX_THREADS}"
            )));
        }
        let pasteup_data::sampler::Shard { index, count, .. } = options.shard;
        if index >= count || count > i32::MAX as usize {
            return Err(Error::invalid(format!(
                "there is no shard {index} of {count}; shards count from 0"
            )));
        }
        let Placed { mut compiled, gpu, mut notes } = place(graph, &options, true).await?;
        let (storage, mut label_errors) =
            (HidingStorage::new(&*options.storage, &options.unlisted), Vec::new());
        let drop_invalid = |compiled: &CompiledGraph, datasets: &mut [Dataset]| {
            if options.on_error == OnError::Skip {
                label_errors = drop_invalid(compiled, datasets)?;
            }
            Ok(())
        };
        notes.extend(
            open_readers(&mut compiled, &storage, options.exports_labels, drop_invalid).await?,
        );
        notes.extend(results_among_data(&compiled, &storage));
        let loads = compiled.running().filter_map(|node| node.args.constant("hw_decoder_load"));
        if loads.flatten().any(|&load| load > 0.0)
            && let Some(error) = gpu.as_ref().and_then(|gpu| gpu.jpeg_engines_error())
        {
            notes.push(format!("`hw_decoder_load` has no effect, as {error}"));
        }
        let (epoch, total) = options.schedule(&compiled)?;
        let caches = Caches::open(&compiled, gpu.as_ref(), count)?;
        let Options { storage, fuse, on_error, handover, poison, time_kernels, .. } = options;
        let (cpu, threads) = (pasteup_cpu::Executor::new(poison), Threads::start(threads)?.into());
        let shared = Arc::new(Shared {
            compiled,
            storage,
            slow_reads: Default::default(),
            plan_wait_micros: Default::default(),
            caches,
            epoch,
            gpu,
            cpu,
            threads,
            fuse,
            on_error,
            handover,
            poison,
            time_kernels,
        });
        Ok(Self {
            prefetch: Prefetch::of(&shared).await,
            shared,
            workers: Vec::new(),
            stopping: Vec::new(),
            own_driver: None,
            start: Position::default(),
            first: 0,
            next: 0,
            total,
            notes,
            listed: HashSet::new(),
            label_errors,
        })
    }

    /// The back end in use; never [`Backend::Auto`].
    pub fn backend(&self) -> Backend {
        self.shared.processor().into()
    }

    /// The number of host threads in use.
    pub fn threads(&self) -> usize {
        self.shared.threads.count()
    }

    /// Whether any sample's file or mask is in a folder or below it, by whatever way it is reached.
    pub fn reads_from(&self, folder: &Path) -> bool {
        let Ok(folder) = folder.canonicalize() else { return false };
        let is_inside =
            |file: &Path| file.canonicalize().is_ok_and(|real| real.starts_with(&folder));
        self.shared.compiled.datasets().any(|dataset| {
            let reads = |entry: &Entry| {
                let own = match &entry.member {
                    Some(member) => is_inside(&member.archive),
                    None => is_inside(&dataset.root.join(&entry.path)),
                };
                own || entry.mask.as_deref().is_some_and(is_inside)
            };
            self.shared.threads.install(|| dataset.entries.par_iter().any(reads))
        })
    }

    /// A hash that changes when the data sets' files or labels do.
    pub fn fingerprint(&self) -> u64 {
        let datasets: Vec<_> = self.shared.compiled.datasets().collect();
        self.shared.threads.install(|| super::fingerprint::of(&datasets))
    }

    /// The graph's seed, or the one that the options put in its place.
    pub fn seed(&self) -> u64 {
        self.shared.compiled.checked.seed
    }

    /// A hash of the samples' names, labels and weights, in their order. No file is read for it,
    /// and a copy of the data in another folder has the same.
    pub fn listing_hash(&self) -> u64 {
        let datasets: Vec<_> = self.shared.compiled.datasets().collect();
        self.shared.threads.install(|| super::fingerprint::of_listing(&datasets))
    }

    /// For each output, the kind of class labels that it holds, if any.
    pub fn class_outputs(&self) -> Vec<Option<Classes>> {
        self.shared.compiled.class_outputs()
    }

    /// The number of prefetch workers, each of which makes one batch at a time.
    pub fn workers(&self) -> usize {
        self.workers.len()
    }

    /// The time that reading batches from slow storage has taken so far, summed over the workers.
    /// Batches that one worker reads at the same time count as one.
    pub(super) fn read_wait(&self) -> Duration {
        let at_once = if self.workers.is_empty() { 1 } else { self.prefetch.plans_ahead.max(1) };
        self.shared.slow_reads.waited() / at_once as u32
    }

    pub(super) fn plan_wait(&self) -> Duration {
        Duration::from_micros(self.shared.plan_wait_micros.load(Relaxed))
    }

    /// Goes to the run's batch of this number without prefetching, and lifts the run's end.
    pub(crate) fn run_endlessly_from(&mut self, number: u64) {
        self.stop();
        self.start = self.epoch().position_after(Position::default(), number);
        (self.first, self.next, self.total) = (number, number, u64::MAX);
    }

    pub fn epoch(&self) -> Epoch {
        self.shared.epoch
    }

    /// For each output, whether the graph gives all of its samples one shape.
    pub fn uniform_outputs(&self) -> Vec<(String, bool)> {
        let checked = &self.shared.compiled.checked;
        let is_uniform = |port| {
            let node = &checked.nodes[checked.owner(port)];
            checked.types[port].fixed_shape().is_some()
                || has_one_shape(&node.operator.schema, &node.ports[port - node.first_port])
        };
        checked.outputs.iter().map(|(name, port)| (name.clone(), is_uniform(*port))).collect()
    }

    /// The number of batches in one epoch of this shard.
    pub fn batches_per_epoch(&self) -> u64 {
        self.shared.epoch.batches()
    }

    pub fn total_batches(&self) -> u64 {
        self.total
    }

    /// The number of samples in the whole run, padding included.
    pub fn total_samples(&self) -> u64 {
        self.shared.epoch.samples_in(self.total)
    }

    /// The names of the data set's classes, in the order of their numbers. An unnamed class is
    /// named by its number. With several readers, they are those of the reader that names the
    /// samples.
    pub fn classes(&self) -> Vec<&str> {
        let classes = self.shared.compiled.main_dataset().map(|own| &own.vocabulary.categories);
        classes.into_iter().flatten().map(|class| class.name.as_str()).collect()
    }

    /// The data set's samples with their boxes, in the order in which they are listed. No image is read.
    pub fn listing(&self) -> impl Iterator<Item = ListedSample> {
        let dataset = self.shared.compiled.main_dataset();
        dataset.into_iter().flat_map(|dataset| &dataset.entries).map(ListedSample::of)
    }

    /// What each Cache node holds so far, in running order.
    pub fn cache_usage(&self) -> Vec<CacheUsage> {
        self.shared.caches.iter().flat_map(Caches::usage).collect()
    }

    /// Warnings for the user: the checker's, a fallback to the CPU, files left out.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

fn real_root(dataset: &Dataset) -> Option<PathBuf> {
    Path::new(".").join(&dataset.root).canonicalize().ok()
}

/// A note for each output folder inside a data set, where another run could read it as data.
fn results_among_data(compiled: &CompiledGraph, storage: &HidingStorage<'_>) -> Vec<String> {
    let is_loose = |dataset: &&Dataset| dataset.entries.iter().any(|entry| entry.member.is_none());
    let note = |folder: &Path| {
        let mut roots = compiled.datasets().filter(is_loose).filter_map(real_root);
        roots.any(|root| folder.starts_with(root)).then(|| {
            format!(
                "{} is inside the data set's folder; this run skips it, but others may read it as data",
                folder.escaped()
            )
        })
    };
    storage.hidden_inside_listings().filter_map(note).collect()
}

impl Pipeline {
    /// The iterator's next item, unless that takes longer than `patience`.
    pub fn next_within(&mut self, patience: Duration) -> Poll<Option<Result<Batch>>> {
        if self.next == self.total || self.workers.is_empty() {
            return Poll::Ready(None);
        }
        let worker = &self.workers[((self.next - self.first) % self.workers.len() as u64) as usize];
        let mut batch = match worker.batches.recv_timeout(patience) {
            Ok(batch) => batch,
            Err(RecvTimeoutError::Timeout) => return Poll::Pending,
            Err(RecvTimeoutError::Disconnected) => Err(Error::fault("a worker stopped")),
        };
        let is_lost = |batch: &Batch| batch.outputs.iter().flatten().any(pasteup_wgpu::is_lost);
        if batch.as_ref().is_ok_and(is_lost) {
            batch = block_on(self.make_next());
        }
        Poll::Ready(Some(self.hand_out(batch)))
    }

    /// Makes the next batch without prefetching, as a browser's worker must.
    pub async fn next_batch(&mut self) -> Result<Option<Batch>> {
        if self.next == self.total {
            return Ok(None);
        }
        let batch = self.make_next().await;
        self.hand_out(batch).map(Some)
    }

    async fn make_next(&mut self) -> Result<Batch> {
        let (driver, position) = (self.own_driver.take(), self.next_position());
        let driver = match driver {
            Some(driver) => driver,
            None => self.driver().await?,
        };
        self.own_driver.insert(driver).batch(position).await
    }

    /// Advances past a batch, and removes from its skipped files those that an earlier batch
    /// listed.
    fn hand_out(&mut self, batch: Result<Batch>) -> Result<Batch> {
        self.next += 1;
        let mut batch = batch.inspect_err(|_| {
            self.stopping.extend(self.workers.drain(..).map(PrefetchWorker::stop));
        })?;
        batch.skipped.splice(..0, self.label_errors.drain(..));
        batch
            .skipped
            .retain(|file| self.listed.insert(super::skipped_key(&file.source, &file.message)));
        Ok(batch)
    }
}

impl Iterator for Pipeline {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        loop {
            if let Poll::Ready(batch) = self.next_within(Duration::MAX) {
                return batch;
            }
        }
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        self.stop();
    }
}

impl std::fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Pipeline(batch {} of {} on {})", self.next, self.total, self.backend())
    }
}
