//! The threads that make batches ahead of whoever takes them, each with a driver of its own.

use super::{Batch, BatchDriver, Shared};
use pasteup_data::sampler::Position;
use pasteup_data::{Dataset, Storage};
use pasteup_ir::error::Result;
use pasteup_ir::parallel::no_threads;
use pasteup_ir::primitive::Processor;
use pollster::block_on;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::JoinHandle;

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

/// A thread that makes the batches at some positions, in order, and holds each until it is taken.
pub struct PrefetchWorker {
    pub batches: Receiver<Result<Batch>>,
    thread: JoinHandle<()>,
}

impl PrefetchWorker {
    pub fn start(
        mut driver: BatchDriver,
        positions: impl Iterator<Item = Position> + Send + 'static,
    ) -> Result<Self> {
        // With no room in the channel, a worker holds at most one finished batch.
        let (sender, batches) = sync_channel(0);
        let work = move || {
            let mut positions = positions.peekable();
            while let Some(position) = positions.next() {
                let batch = batch_before(&mut driver, position, positions.peek().copied());
                if batch.is_err() | sender.send(batch).is_err() {
                    break;
                }
            }
        };
        let thread = std::thread::Builder::new().name("pasteup-prefetch".into()).spawn(work);
        Ok(Self { batches, thread: thread.map_err(no_threads)? })
    }

    /// Has the thread end after its current batch, and gives the handle to wait for that.
    pub fn stop(self) -> JoinHandle<()> {
        self.thread
    }
}

/// Makes a batch, and plans the `next` while the GPU works. Planning needs none of the GPU's memory.
fn batch_before(driver: &mut BatchDriver, at: Position, next: Option<Position>) -> Result<Batch> {
    let (shared, mut ahead) = (driver.shared.clone(), None);
    let Some(next) = next.filter(|_| shared.gpu.is_some() && shared.compiled.has_one_stage())
    else {
        return block_on(driver.batch(at));
    };
    let staging_allocator = driver.runner.executor.staging_allocator();
    // A failure comes again, and is reported, when that batch's turn comes.
    let plan_next = || {
        let (spec, mut files) = (shared.epoch.batch_at(next), None);
        let first = block_on(shared.start(&spec, staging_allocator, &mut files));
        ahead = first.ok().and_then(|(_, (plan, is_last))| is_last.then_some(plan));
    };
    let batch = shared.threads.join(|| block_on(driver.batch(at)), plan_next);
    driver.planned_ahead = ahead;
    batch
}

pub async fn worker_count(shared: &Shared) -> usize {
    match shared.processor() {
        _ if shared.compiled.has_source() => 1,
        Processor::Cpu => CPU_WORKERS,
        Processor::Cuda(_) | Processor::Wgpu if shared.time_kernels => 1,
        Processor::Wgpu => WGPU_WORKERS,
        Processor::Cuda(_) => cuda_workers(shared).await,
    }
}

async fn cuda_workers(shared: &Shared) -> usize {
    let batch_size = shared.epoch.batch_size;
    let decodes =
        shared.compiled.running().any(|node| node.operator.is(&pasteup_compiler::ops::DECODE));
    let useful = if decodes { SAMPLES_IN_FLIGHT / batch_size } else { MAX_CUDA_WORKERS };
    let workers = useful.min(shared.threads.count()).clamp(CUDA_WORKERS, MAX_CUDA_WORKERS);
    let mut sample_bytes = 0;
    for dataset in shared.compiled.datasets() {
        sample_bytes += mean_file_bytes(&*shared.storage, dataset).await;
    }
    let affordable = FILE_BYTES_IN_FLIGHT / sample_bytes.saturating_mul(batch_size as u64).max(1);
    workers.min(affordable as usize).max(MIN_WORKERS)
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
