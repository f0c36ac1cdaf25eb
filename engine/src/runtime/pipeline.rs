//! Starts the lanes, and hands out their batches in order.

use super::gpu::Gpu;
use super::lane::{Lane, Shared};
use super::lane_maker::LaneMaker;
use super::opening::open_readers;
use super::placing::{Placed, place};
use super::sifting::sift;
use super::{Backend, Batch, ListedSample, OnError, Options, Skipped};
use crate::backend::{cpu, wgpu};
use crate::error::{Error, Result};
use crate::escape::Escape;
use crate::graph::Graph;
use crate::io::{Dataset, Disk, Entry};
use crate::ops::has_one_shape;
use crate::plan::{self, Classes, Epoch, Position, Program};
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::task::Poll;
use std::thread::JoinHandle;
use std::time::Duration;

const MAX_THREADS: usize = 1024;

/// A running graph: an iterator over its batches, which ends after the first error.
///
/// It works a few batches ahead, and no further, so its memory is bounded. Dropping it stops the work.
pub struct Pipeline {
    /// Lane `n` makes every batch that comes `n` and some whole rounds of the lanes after `first`.
    lanes: Vec<Receiver<Result<Batch>>>,
    workers: Vec<JoinHandle<()>>,
    /// Makes a batch again that was ready when its device was lost.
    spare: Option<Lane>,
    lane_maker: LaneMaker,
    /// Where the lanes began, and that batch's number in the run.
    start: Position,
    first: u64,
    next: u64,
    total: u64,
    backend: Backend,
    notes: Vec<String>,
    /// The files that a batch has listed as skipped.
    listed: HashSet<String>,
    /// The label files and archives that the next batch is to list.
    flaws: Vec<Skipped>,
}

impl Pipeline {
    /// Checks the graph, lists its data, and starts on the first batches.
    pub fn new(graph: &Graph, options: Options) -> Result<Self> {
        let mut pipeline = Self::prepare(graph, options)?;
        pipeline.seek(0)?;
        Ok(pipeline)
    }

    /// A pipeline that yields nothing, and a lane for the caller to drive.
    pub(crate) async fn with_lane(graph: &Graph, options: Options) -> Result<(Self, Lane)> {
        let pipeline = Self::prepare(graph, options)?;
        let lane = pipeline.lane_maker.make()?;
        Ok((pipeline, lane))
    }

    /// Where the next batch starts. It is the same in every shard.
    pub fn next_position(&self) -> Position {
        self.epoch().position_after(self.start, self.next - self.first)
    }

    /// Goes on from a position, also after an error. The run still ends where it would have.
    ///
    /// The position may be that of a run with another batch size or number of shards. If
    /// [`Self::seed`] and [`Self::listing_hash`] are the same, no sample is lost or repeated.
    pub fn resume(&mut self, position: Position) -> Result<()> {
        if position == self.next_position() && !self.lanes.is_empty() {
            return Ok(());
        }
        self.stop();
        let (epoch, lanes) = (self.epoch(), self.lane_maker.count);
        self.first = epoch.number_at(position).min(self.total);
        (self.start, self.next) = (position, self.first);
        let left = self.total - self.first;
        let mut offsets = (0..left).take(lanes);
        offsets
            .try_for_each(|offset| {
                let own = (offset..left).step_by(lanes);
                let positions = own.map(move |batches| epoch.position_after(position, batches));
                self.start_lane(self.lane_maker.make()?, positions)
            })
            .inspect_err(|_| self.stop())
    }

    /// Goes on from the run's batch of this number.
    #[doc(hidden)]
    pub fn seek(&mut self, number: u64) -> Result<()> {
        self.resume(self.epoch().position_after(Position::default(), number.min(self.total)))
    }

    fn shared(&self) -> &Shared {
        &self.lane_maker.shared
    }

    fn stop(&mut self) {
        self.lanes.clear();
        for worker in self.workers.drain(..) {
            // A worker's failure has been reported through its channel.
            let _ = worker.join();
        }
    }

    /// A pipeline that yields nothing until it is told where to resume.
    #[doc(hidden)]
    pub fn prepare(graph: &Graph, options: Options) -> Result<Self> {
        let threads = options
            .threads
            .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        if !(1..=MAX_THREADS).contains(&threads) {
            return Err(Error::invalid(format!(
                "{threads} threads can't run a graph; use 1 to {MAX_THREADS}"
            )));
        }
        let plan::Shard { index, count, .. } = options.shard;
        if index >= count || count > i32::MAX as usize {
            return Err(Error::invalid(format!(
                "there is no shard {index} of {count}; shards count from 0"
            )));
        }
        let Placed { mut program, gpu, mut notes } = place(graph, &options, true)?;
        let (storage, mut flaws) = (Disk::without(&options.unlisted), Vec::new());
        let sift = |program: &Program, datasets: &mut [Dataset]| {
            if options.on_error == OnError::Skip {
                flaws = sift(program, datasets)?;
            }
            Ok(())
        };
        notes.extend(pollster::block_on(open_readers(
            &mut program,
            &storage,
            options.exports_labels,
            sift,
        ))?);
        notes.extend(results_among_data(&program, &storage));
        let loads = program.running().filter_map(|node| node.args.constant("hw_decoder_load"));
        if let Some(Gpu::Cuda(gpu)) =
            gpu.as_ref().filter(|_| loads.flatten().any(|&load| load > 0.0))
        {
            notes.extend(
                gpu.jpeg()
                    .err()
                    .map(|error| format!("`hw_decoder_load` has no effect, as {error}")),
            );
        }
        let (epoch, total) = options.schedule(&program)?;
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|n| format!("pasteup-{n}"));
        let shared = Arc::new(Shared {
            program,
            storage,
            epoch,
            fuse: options.fuse,
            on_error: options.on_error,
            handover: options.handover,
            threads: pool.build().map_err(no_threads)?,
            cpu: cpu::Executor::new(options.poison),
        });
        let backend = gpu.as_ref().map_or(Backend::Cpu, Gpu::backend);
        let lane_maker = LaneMaker::new(shared, gpu, &options);
        Ok(Self {
            spare: (backend == Backend::Wgpu).then(|| lane_maker.make()).transpose()?,
            lane_maker,
            start: Position::default(),
            first: 0,
            lanes: Vec::new(),
            workers: Vec::new(),
            next: 0,
            total,
            backend,
            notes,
            listed: HashSet::new(),
            flaws,
        })
    }

    fn start_lane(
        &mut self,
        mut lane: Lane,
        positions: impl Iterator<Item = Position> + Send + 'static,
    ) -> Result<()> {
        // With no room in the channel, a lane holds at most one finished batch.
        let (sender, receiver) = sync_channel(0);
        let work = move || {
            let mut positions = positions.peekable();
            while let Some(position) = positions.next() {
                let batch = lane.batch_before(position, positions.peek().copied());
                if batch.is_err() | sender.send(batch).is_err() {
                    break;
                }
            }
        };
        self.workers.push(
            std::thread::Builder::new()
                .name("pasteup-lane".into())
                .spawn(work)
                .map_err(no_threads)?,
        );
        self.lanes.push(receiver);
        Ok(())
    }

    /// The back end in use; never [`Backend::Auto`].
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// The number of host threads in use.
    pub fn threads(&self) -> usize {
        self.shared().threads.current_num_threads()
    }

    /// Whether any sample's file or mask is in a folder or below it, by whatever way it is reached.
    #[doc(hidden)]
    pub fn reads_from(&self, folder: &Path) -> bool {
        let Ok(folder) = folder.canonicalize() else { return false };
        let is_inside =
            |file: &Path| file.canonicalize().is_ok_and(|real| real.starts_with(&folder));
        self.shared().program.datasets().any(|dataset| {
            let reads = |entry: &Entry| {
                let own = match &entry.member {
                    Some(member) => is_inside(&member.archive),
                    None => is_inside(&dataset.root.join(&entry.path)),
                };
                own || entry.mask.as_deref().is_some_and(is_inside)
            };
            self.shared().threads.install(|| dataset.entries.par_iter().any(reads))
        })
    }

    /// A number that stays as long as the data sets' files and labels do.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> u64 {
        let datasets: Vec<_> = self.shared().program.datasets().collect();
        self.shared().threads.install(|| super::fingerprint::of(&datasets))
    }

    /// The graph's seed, or the one that the options put in its place.
    pub fn seed(&self) -> u64 {
        self.shared().program.checked.seed
    }

    /// A hash of the samples' names, labels and weights, in their order. No file is read for it,
    /// and a copy of the data in another folder has the same.
    pub fn listing_hash(&self) -> u64 {
        let datasets: Vec<_> = self.shared().program.datasets().collect();
        self.shared().threads.install(|| super::fingerprint::of_listing(&datasets))
    }

    /// For each output, what it holds the classes of.
    #[doc(hidden)]
    pub fn class_outputs(&self) -> Vec<Option<Classes>> {
        self.shared().program.class_outputs()
    }

    /// How many batches are made side by side.
    #[doc(hidden)]
    pub fn lanes(&self) -> usize {
        self.workers.len()
    }

    #[doc(hidden)]
    pub fn epoch(&self) -> Epoch {
        self.shared().epoch
    }

    /// For each output, whether the graph gives all of its samples one shape.
    #[doc(hidden)]
    pub fn uniform_outputs(&self) -> Vec<(String, bool)> {
        let checked = &self.shared().program.checked;
        let is_uniform = |port| {
            let node = &checked.nodes[checked.owner(port)];
            checked.types[port].fixed_shape().is_some()
                || has_one_shape(&node.operator.schema, &node.ports[port - node.first_port])
        };
        checked.outputs.iter().map(|(name, port)| (name.clone(), is_uniform(*port))).collect()
    }

    /// The number of batches in one epoch of this shard.
    pub fn batches_per_epoch(&self) -> u64 {
        self.shared().epoch.batches()
    }

    #[doc(hidden)]
    pub fn total_batches(&self) -> u64 {
        self.total
    }

    /// The number of samples in the whole run, padding included.
    pub fn total_samples(&self) -> u64 {
        self.shared().epoch.samples_in(self.total)
    }

    /// The names of the data set's classes, in the order of their numbers. A class without a name
    /// has its number for one. Of several readers, that which names the samples counts.
    pub fn classes(&self) -> Vec<&str> {
        let classes = self.shared().program.main_dataset().map(|own| &own.vocabulary.categories);
        classes.into_iter().flatten().map(|class| class.name.as_str()).collect()
    }

    /// The data set's samples with their boxes, in the order in which they are listed. No image is read.
    pub fn listing(&self) -> impl Iterator<Item = ListedSample> {
        let dataset = self.shared().program.main_dataset();
        dataset.into_iter().flat_map(|dataset| &dataset.entries).map(ListedSample::of)
    }

    /// What the user should be told: the checker's warnings, a fallback to the CPU, files left out.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

fn real_root(dataset: &Dataset) -> Option<PathBuf> {
    Path::new(".").join(&dataset.root).canonicalize().ok()
}

/// A note for each folder of the run's results that another run could take for data.
fn results_among_data(program: &Program, storage: &Disk) -> Vec<String> {
    let is_loose = |dataset: &&Dataset| dataset.entries.iter().any(|entry| entry.member.is_none());
    let note = |folder: &Path| {
        let mut roots = program.datasets().filter(is_loose).filter_map(real_root);
        roots.any(|root| folder.starts_with(root)).then(|| {
            format!(
                "{} is inside the data set's folder; this run passes over it, but others may read it as data",
                folder.escaped()
            )
        })
    };
    storage.passed_over().filter_map(note).collect()
}

fn no_threads(cause: impl std::fmt::Display) -> Error {
    Error::failed(format!("cannot start a thread: {cause}; ask for fewer"))
}

impl Pipeline {
    /// The iterator's next item, unless that takes longer than `patience`.
    #[doc(hidden)]
    pub fn next_within(&mut self, patience: Duration) -> Poll<Option<Result<Batch>>> {
        if self.next == self.total || self.lanes.is_empty() {
            return Poll::Ready(None);
        }
        let lane = &self.lanes[((self.next - self.first) % self.lanes.len() as u64) as usize];
        let batch = match lane.recv_timeout(patience) {
            Ok(batch) => batch,
            Err(RecvTimeoutError::Timeout) => return Poll::Pending,
            Err(RecvTimeoutError::Disconnected) => Err(Error::fault("a worker stopped")),
        };
        let is_lost = |batch: &Batch| batch.outputs.iter().flatten().any(wgpu::is_lost);
        let position = self.next_position();
        let mut batch = match (batch, &mut self.spare) {
            (Ok(batch), Some(spare)) if is_lost(&batch) => spare.batch(position),
            (batch, _) => batch,
        };
        self.next += 1;
        match &mut batch {
            Ok(batch) => {
                batch.skipped.splice(..0, self.flaws.drain(..));
                batch
                    .skipped
                    .retain(|file| self.listed.insert(Skipped::key(&file.source, &file.message)));
            }
            Err(_) => self.lanes.clear(),
        }
        Poll::Ready(Some(batch))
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
        write!(f, "Pipeline(batch {} of {} on {})", self.next, self.total, self.backend)
    }
}
