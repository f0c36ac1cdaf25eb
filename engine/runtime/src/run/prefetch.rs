//! The threads that make batches ahead of whoever takes them, each with a driver of its own.

use super::{Batch, BatchDriver, Shared};
use pasteup_data::sampler::Position;
use pasteup_data::{Dataset, Storage};
use pasteup_ir::error::Result;
use pasteup_ir::file::StagingAllocator;
use pasteup_ir::parallel::no_threads;
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::Processor;
use pollster::block_on;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;
use web_time::Instant;

/// On the CPU, a second worker fills the threads while the first one's batch tails off. A GPU's
/// decoder, copy engines and cores each want a batch of their own, while the next is read.
const CPU_WORKERS: usize = 2;
const CUDA_WORKERS: usize = 4;
const WGPU_WORKERS: usize = 3;
/// More workers serve small batches, until this many samples are in flight. They also serve graphs
/// with nothing to decode, where planning sets the pace.
const SAMPLES_IN_FLIGHT: usize = 512;
const MAX_CUDA_WORKERS: usize = 8;
/// Fewer workers serve large files, whose batches take gigabytes and keep a GPU busy on their own.
const FILE_BYTES_IN_FLIGHT: u64 = 256 << 20;
const MIN_WORKERS: usize = 2;
/// Planning a recipe takes a thread longer than the GPU takes for the batch. A plan needs none of the
/// GPU's memory, so more of those for each worker are cheaper than more workers.
const MAX_PLANS_AHEAD: usize = 3;

/// How far a run works ahead.
#[derive(Clone, Copy)]
pub struct Prefetch {
    pub workers: usize,
    /// The batches that a worker reads and plans while the GPU works on an earlier one.
    pub plans_ahead: usize,
}

/// A thread that makes the batches at some positions, in order, and holds each until it is taken.
pub struct PrefetchWorker {
    pub batches: Receiver<Result<Batch>>,
    thread: JoinHandle<()>,
}

impl PrefetchWorker {
    pub fn start(
        driver: BatchDriver,
        positions: impl Iterator<Item = Position> + Send + 'static,
        plans_ahead: usize,
    ) -> Result<Self> {
        // With no room in the channel, a worker holds at most one finished batch.
        let (sender, batches) = sync_channel(0);
        let work = move || make_batches(driver, positions, plans_ahead, &sender);
        let thread = std::thread::Builder::new().name("pasteup-prefetch".into()).spawn(work);
        Ok(Self { batches, thread: thread.map_err(no_threads)? })
    }

    /// Has the thread end after its current batch, and gives the handle to wait for that.
    pub fn stop(self) -> JoinHandle<()> {
        self.thread
    }
}

/// Ends at the first error, or when nobody takes the batches any more.
fn make_batches(
    mut driver: BatchDriver,
    mut positions: impl Iterator<Item = Position>,
    plans_ahead: usize,
    batches: &SyncSender<Result<Batch>>,
) {
    let shared = &*driver.shared.clone();
    let mut ahead = VecDeque::<(Position, Receiver<Option<Plan>>)>::new();
    shared.threads.scope(|spawn| {
        for made in 0.. {
            let (at, plan) = ahead.pop_front().unzip();
            let Some(at) = at.or_else(|| positions.next()) else { break };
            let start = Instant::now();
            driver.planned_ahead = plan.and_then(|plan| plan.recv().ok()?);
            shared.plan_wait_micros.fetch_add(start.elapsed().as_micros() as u64, Relaxed);
            // The first batches shouldn't queue behind many later ones.
            for next in positions.by_ref().take(plans_ahead.min(made + 1) - ahead.len()) {
                let (sender, plan) = sync_channel(1);
                let allocator = driver.runner.executor.staging_allocator();
                spawn(Box::new(move || drop(sender.send(whole_plan(shared, next, allocator)))));
                ahead.push_back((next, plan));
            }
            let batch = block_on(driver.batch(at));
            if batch.is_err() | batches.send(batch).is_err() {
                break;
            }
        }
    });
}

/// A failure comes again, and is reported, when that batch's turn comes.
fn whole_plan(
    shared: &Shared,
    at: Position,
    staging_allocator: Option<Box<dyn StagingAllocator>>,
) -> Option<Plan> {
    let (spec, mut files) = (shared.epoch.batch_at(at), None);
    let (_, (plan, is_last)) = block_on(shared.start(&spec, staging_allocator, &mut files)).ok()?;
    is_last.then_some(plan)
}

impl Prefetch {
    pub async fn of(shared: &Shared) -> Self {
        let plans_ahead = usize::from(shared.gpu.is_some() && shared.compiled.has_one_stage());
        let workers = match shared.processor() {
            _ if shared.compiled.has_source() => 1,
            Processor::Cpu => CPU_WORKERS,
            Processor::Cuda(_) | Processor::Wgpu if shared.time_kernels => 1,
            Processor::Wgpu => WGPU_WORKERS,
            Processor::Cuda(_) => return Self::on_cuda(shared, plans_ahead).await,
        };
        Self { workers, plans_ahead }
    }

    async fn on_cuda(shared: &Shared, plans_ahead: usize) -> Self {
        let batch_size = shared.epoch.batch_size;
        let decodes =
            shared.compiled.running().any(|node| node.operator.is(&pasteup_compiler::ops::DECODE));
        let useful = if decodes { SAMPLES_IN_FLIGHT / batch_size } else { MAX_CUDA_WORKERS };
        let workers = useful.min(shared.threads.count()).clamp(CUDA_WORKERS, MAX_CUDA_WORKERS);
        let mut sample_bytes = 0;
        for dataset in shared.compiled.datasets() {
            sample_bytes += mean_file_bytes(&*shared.storage, dataset).await;
        }
        let batch_bytes = sample_bytes.saturating_mul(batch_size as u64).max(1);
        let affordable = (FILE_BYTES_IN_FLIGHT / batch_bytes) as usize;
        let workers = workers.min(affordable).max(MIN_WORKERS);
        let most_ahead = (affordable / workers).clamp(1, MAX_PLANS_AHEAD);
        Self { workers, plans_ahead: plans_ahead * most_ahead }
    }
}

/// Of a few files from all over the data set. One whose size is not known counts as empty.
async fn mean_file_bytes(storage: &dyn Storage, dataset: &Dataset) -> u64 {
    let few = dataset.entries.iter().step_by(dataset.entries.len().div_ceil(16).max(1));
    let (count, mut mean) = (few.len().max(1) as u64, 0);
    for entry in few {
        let len = match &entry.member {
            Some(member) => Some(member.len),
            None => storage.stamp(&dataset.root.join(&entry.path)).await.map(|stamp| stamp.len),
        };
        mean += len.unwrap_or(0) / count;
    }
    mean
}
