//! Takes one batch at a time from files to tensors: reads, plans, executes and hands over.

use super::cache::Caches;
use super::slow_reads::SlowReads;
use super::windows::{has_windows, read_windows};
use super::{Batch, Gpu, Handover, OnError, PlanRunner};
use pasteup_compiler::plan::{CompiledGraph, Planner, Run, Stage};
use pasteup_data::sampler::{BatchSpec, Epoch, Position};
use pasteup_data::{Loaded, Storage};
use pasteup_ir::error::Result;
use pasteup_ir::file::StagingAllocator;
use pasteup_ir::parallel::Threads;
use pasteup_ir::plan::{Failures, Plan};
use pasteup_ir::primitive::Processor;
use pasteup_ir::tensor::Tensor;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use tracing::{Instrument, info_span};

/// What all drivers of a pipeline share.
pub struct Shared {
    pub compiled: CompiledGraph,
    pub storage: Arc<dyn Storage>,
    pub slow_reads: SlowReads,
    /// How long the prefetch workers have waited for the batches that they plan ahead.
    pub plan_wait_micros: AtomicU64,
    pub caches: Option<Caches>,
    pub epoch: Epoch,
    pub gpu: Option<Gpu>,
    pub cpu: pasteup_cpu::Executor,
    /// All computing on the host happens here. Prefetch threads only wait and talk to the GPU.
    pub threads: Arc<Threads>,
    pub fuse: bool,
    pub on_error: OnError,
    pub handover: Option<Handover>,
    pub poison: bool,
    pub time_kernels: bool,
}

/// Makes a pipeline's batches, with a GPU stream and memory of its own. Several overlap their phases.
pub struct BatchDriver {
    pub shared: Arc<Shared>,
    pub runner: PlanRunner,
    /// The plan of the next batch, if that was made while the GPU worked on the last.
    pub planned_ahead: Option<Plan>,
}

impl BatchDriver {
    pub async fn new(shared: Arc<Shared>) -> Result<Self> {
        let gpu = match &shared.gpu {
            Some(gpu) => Some(gpu.executor(shared.poison, shared.time_kernels).await?),
            None => None,
        };
        let runner = PlanRunner::new(gpu, shared.cpu.clone(), shared.threads.clone());
        Ok(Self { shared, runner, planned_ahead: None })
    }

    /// The batch that starts here. If it is handed to a framework, no two outputs share memory.
    pub async fn batch(&mut self, at: Position) -> Result<Batch> {
        let spec = self.shared.epoch.batch_at(at);
        let span = info_span!("batch", epoch = spec.epoch, index = spec.index);
        let mut batch = match self.shared.on_error {
            OnError::Skip => self.skipping(spec).instrument(span).await?,
            OnError::Stop => self.batch_or_first_error(spec).instrument(span).await?,
        };
        if self.shared.handover.is_some() {
            self.unshare(&mut batch.outputs)?;
        }
        Ok(batch)
    }

    async fn batch_or_first_error(&mut self, mut spec: BatchSpec) -> Result<Batch> {
        let mut error = match self.attempt(&spec).await {
            Ok(batch) => return Ok(batch),
            Err(error) => error,
        };
        // A later sample can fail in an earlier phase, so retry to report the first in reading
        // order.
        while let Some(slot) = error.slot().filter(|slot| (1..spec.slots.len()).contains(slot)) {
            spec.slots.truncate(slot);
            match self.attempt(&spec).await {
                Err(earlier) if earlier.slot().is_some() => error = earlier,
                _ => break,
            }
        }
        Err(error)
    }

    /// Tries once to make the slots in `spec`. A lost device takes the earlier stages' results with
    /// it, so the whole batch is then restarted.
    pub(super) async fn attempt(&mut self, spec: &BatchSpec) -> Result<Batch> {
        let Self { shared, runner, planned_ahead } = self;
        let make = async |runner: &mut _| shared.make(runner, spec, planned_ahead.take()).await;
        runner.recovering(make).await
    }

    /// Makes each output's samples contiguous, on the device that the options' `Handover` asks for.
    pub fn gathered(&mut self, outputs: Vec<Vec<Tensor>>) -> Result<Vec<Vec<Tensor>>> {
        self.shared.gathered(&mut self.runner, outputs)
    }

    /// Copies each output that overlaps an earlier one, as when a node has left every sample alone.
    fn unshare(&mut self, outputs: &mut [Vec<Tensor>]) -> Result<()> {
        let mut taken: Vec<Range<u64>> = Vec::new();
        for samples in outputs {
            let own = addresses(samples);
            if taken.iter().all(|other| own.start.max(other.start) >= own.end.min(other.end)) {
                taken.push(own);
                continue;
            }
            let on_gpu = self.shared.copies_on_gpu(&mut self.runner, samples);
            *samples = on_gpu.unwrap_or_else(|| self.shared.cpu.copies(samples))?;
        }
        Ok(())
    }
}

impl Run for BatchDriver {
    async fn run(&mut self, plan: &Plan) -> Result<Vec<Vec<Tensor>>> {
        let windowed = self.shared.with_windows(plan).await?;
        self.runner.run(windowed.as_ref().unwrap_or(plan)).await
    }
}

/// The address range of contiguous samples, on the host or on CUDA.
fn addresses(samples: &[Tensor]) -> Range<u64> {
    let on_host = |tensor: &Tensor| Some(tensor.host_bytes()?.as_ptr().addr() as u64);
    let mut filled = samples.iter().filter(|sample| sample.info().byte_len() > 0);
    let start = filled.next().and_then(|first| first.cuda_address().or_else(|| on_host(first)));
    let len: usize = samples.iter().map(|sample| sample.info().byte_len()).sum();
    start.map_or(0..0, |start| start..start + len as u64)
}

impl Shared {
    pub fn processor(&self) -> Processor {
        self.gpu.as_ref().map_or(Processor::Cpu, Gpu::processor)
    }

    async fn make(
        &self,
        runner: &mut PlanRunner,
        spec: &BatchSpec,
        planned: Option<Plan>,
    ) -> Result<Batch> {
        let (mut files, mut kernel_time, mut fallbacks) = (None, None, 0);
        let (mut planner, mut stage) = match planned {
            Some(plan) => (None, (plan, true)),
            None => {
                let (kept, staging_allocator) = (&mut files, runner.executor.staging_allocator());
                let start = async move || self.start(spec, staging_allocator, kept).await;
                let (planner, stage) = self.threads.install_async(start).await?;
                (Some(planner), stage)
            }
        };
        let (plan, outputs) = loop {
            let (mut plan, is_last) = stage;
            if let Some(caches) = &self.caches {
                let fill = async |missing: Plan| {
                    let missing = missing.optimised(self.fuse);
                    let windowed = self.with_windows(&missing).await?;
                    Ok(runner.execute(windowed.as_ref().unwrap_or(&missing), false).await?.outputs)
                };
                caches
                    .apply(&mut plan, &self.threads, fill)
                    .instrument(info_span!("cache"))
                    .await?;
                plan = plan.optimised(self.fuse);
            }
            // A failed job's result must reach no function, argument or other slot.
            if is_last && self.on_error == OnError::Skip && !self.compiled.mixes_samples() {
                plan.failures = Failures::tolerated();
            }
            let windowed = self.with_windows(&plan).await?;
            let executed = runner
                .execute(windowed.as_ref().unwrap_or(&plan), is_last && self.hands_over_cuda())
                .await?;
            kernel_time = executed.kernel_time.map(|time| time + kernel_time.unwrap_or_default());
            fallbacks += executed.fallbacks;
            let Some(planner) = planner.as_mut().filter(|_| !is_last) else {
                break (plan, executed.outputs);
            };
            planner.supply(executed.outputs);
            stage = self.threads.install(|| self.next_stage(planner))?;
        };
        let outputs =
            if self.hands_over_cuda() { outputs } else { self.gathered(runner, outputs)? };
        Ok(Batch { kernel_time, fallbacks, ..Batch::new(&self.compiled, spec, plan, outputs) })
    }

    /// Reads a batch's files, and plans its first stage.
    pub(super) async fn start<'a>(
        &'a self,
        spec: &'a BatchSpec,
        staging_allocator: Option<Box<dyn StagingAllocator>>,
        files: &'a mut Option<Vec<Loaded>>,
    ) -> Result<(Planner<'a>, (Plan, bool))> {
        let allocator = staging_allocator.as_deref();
        let files = files.insert(match &self.caches {
            Some(caches) => {
                self.read(&caches.skipping_reads(&*self.storage), spec, allocator).await?
            }
            None => self.read(&*self.storage, spec, allocator).await?,
        });
        let mut planner = Planner::new(&self.compiled, spec, files).in_parallel();
        let stage = self.next_stage(&mut planner)?;
        Ok((planner, stage))
    }

    pub async fn read(
        &self,
        storage: &dyn Storage,
        spec: &BatchSpec,
        staging_allocator: Option<&dyn StagingAllocator>,
    ) -> Result<Vec<Loaded>> {
        let read = async |storage: &dyn Storage| {
            self.compiled.read_files(storage, spec, staging_allocator).await
        };
        let files = self.slow_reads.read(storage, read);
        files.instrument(info_span!("read", epoch = spec.epoch, index = spec.index)).await
    }

    /// The plan with the bytes that its crops of large files need, if it has any.
    async fn with_windows(&self, plan: &Plan) -> Result<Option<Plan>> {
        if !has_windows(plan) {
            return Ok(None);
        }
        let read = async |storage: &dyn Storage| read_windows(plan, storage).await;
        let read = async || self.slow_reads.read(&*self.storage, read).await;
        self.threads.install_async(read).instrument(info_span!("read windows")).await.map(Some)
    }

    /// The next plan to run, and whether it is the batch's last.
    fn next_stage(&self, planner: &mut Planner<'_>) -> Result<(Plan, bool)> {
        let _span = info_span!("plan").entered();
        let (plan, is_last) = match planner.advance()? {
            Stage::Early(plan) => (plan, false),
            Stage::Last(plan) => (plan, true),
        };
        // Caches keep whole images, so they come before crops are pushed into decoders.
        Ok((plan.optimised(self.fuse && self.caches.is_none()), is_last))
    }

    fn hands_over_cuda(&self) -> bool {
        self.handover == Some(Handover::Cuda) && self.processor().cuda_ordinal().is_some()
    }

    fn copies_on_gpu(
        &self,
        runner: &mut PlanRunner,
        samples: &[Tensor],
    ) -> Option<Result<Vec<Tensor>>> {
        self.hands_over_cuda().then(|| runner.executor.copies(samples))?
    }

    fn gathered(
        &self,
        runner: &mut PlanRunner,
        outputs: Vec<Vec<Tensor>>,
    ) -> Result<Vec<Vec<Tensor>>> {
        if self.handover.is_none() {
            return Ok(outputs);
        }
        let gather = |samples: Vec<Tensor>| {
            self.copies_on_gpu(runner, &samples).unwrap_or_else(|| self.cpu.gather(samples))
        };
        outputs.into_iter().map(gather).collect()
    }
}
