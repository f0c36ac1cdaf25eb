//! Runs plans on one CUDA stream, handing the CPU its jobs and copying between the two.
//!
//! An executor has its own stream, pinned staging and device memory. The stream's order is all the
//! synchronisation that reusing memory needs, and a batch is handed out only after its stream has finished.
//! When Python drops a batch, an event is recorded on each busy stream of PyTorch's pool, and this stream
//! waits for those before it uses the memory again.
//!
//! Outputs come from a pool, and all else from an arena. A batch with many pixels to decode goes in waves.
//!
//! Where a node's samples take their steps in different orders, the next launch goes to the kernel that
//! has the largest fraction of its jobs ready.

mod arena;
mod copying;
mod decode;
mod files;
mod launcher;
mod placing;
mod schedule;
mod stand_in;
mod waves;

use super::Gpu;
use super::driver::{DeviceBlock, PinnedBlock, Slabs};
use super::launch::{Table, Variant};
use arena::{Arena, Region};
use launcher::Launcher;
use pasteup_ir::error::Result;
use pasteup_ir::executor::{self, Executed, Host, Kernels};
use pasteup_ir::executor::{Results, missing_input};
use pasteup_ir::file::StagingAllocator;
use pasteup_ir::parallel::Pending;
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::{Device, JobId, Processor};
use pasteup_ir::tensor::{Pool, Pooled, Tensor};
use placing::Places;
use std::future::ready;
use std::sync::Arc;

/// One prefetch worker's part of the GPU. Its memory is its own, so the stream's order makes reuse safe.
pub struct Executor {
    gpu: Arc<Gpu>,
    /// These two are dropped before the launcher's stream, whose last wait lets the driver release their memory.
    outputs: Pool<DeviceBlock>,
    arena: Arena<DeviceBlock>,
    launcher: Launcher,
    /// What files are read into.
    slabs: Pool<PinnedBlock>,
    table: Table,
    kernels: Kernels,
    poison: bool,
}

/// One batch in progress.
struct Run<'a> {
    executor: &'a mut Executor,
    plan: &'a Plan,
    host: Host<'a>,
    /// See [`Executed::fallbacks`].
    fallbacks: usize,
    results: Results,
    places: Places,
    /// The files whose Huffman codes have been searched, and whose pixels are still to make.
    searched: decode::Searched,
    /// Jobs for the CPU, held back so that neighbouring nodes run as one chain.
    for_cpu: Vec<JobId>,
    /// The jobs that the JPEG kernels took.
    unchecked: Vec<JobId>,
    /// For each of those, whether its stream turns out to be damaged.
    statuses: Option<Region<DeviceBlock>>,
    /// Those found so in an earlier try at the batch.
    damaged: &'a [JobId],
}

impl Executor {
    pub fn new(gpu: Arc<Gpu>, poison: bool, time_kernels: bool) -> Result<Self> {
        Ok(Self {
            launcher: Launcher::new(&gpu.context, time_kernels)?,
            gpu,
            outputs: Pool::default(),
            arena: Arena::default(),
            slabs: Pool::default(),
            table: Table::default(),
            kernels: Kernels::default(),
            poison,
        })
    }

    #[must_use]
    pub fn with_kernels(self, kernels: Kernels) -> Self {
        Self { kernels, ..self }
    }

    fn run_plan(&mut self, plan: &Plan, host: Host<'_>, gathers: bool) -> Result<Executed> {
        self.gpu.context.enter()?;
        if self.kernels == Kernels::Ready {
            self.gpu.modules.wait_for_general_kernels();
        }
        host.cpu.start_batch();
        self.outputs.start_batch();
        self.arena.start_batch();
        self.launcher.start_batch();
        self.slabs.start_batch();
        let mut damaged = Vec::new();
        // Waiting for the decoder's verdict would stall every batch, so a damaged file costs a second try.
        let (mut outputs, fallbacks) = loop {
            let (results, for_cpu, unchecked) = (Results::new(plan), Vec::new(), Vec::new());
            let mut run = Run {
                executor: self,
                plan,
                host,
                fallbacks: 0,
                results,
                places: Places::new(plan, gathers),
                searched: decode::Searched::default(),
                for_cpu,
                unchecked,
                statuses: None,
                damaged: &damaged,
            };
            let queued = run.queue_all().and_then(|()| run.queue_outputs(gathers));
            let _span = tracing::info_span!("wait").entered();
            let finished = queued.and_then(|outputs| Ok((outputs, run.wait_for_damaged()?)));
            // The GPU may still read the plan's files and tensors after an error.
            let (outputs, found) = finished.inspect_err(|_| drop(run.executor.launcher.wait()))?;
            if found.is_empty() {
                break (outputs, run.fallbacks);
            }
            damaged.extend(found);
        };
        for (samples, output) in outputs.iter_mut().zip(&plan.outputs) {
            if output.device == Device::Cpu && !gathers {
                *samples = samples.iter().map(Tensor::to_host).collect::<Result<_>>()?;
            }
        }
        Ok(Executed { outputs, kernel_time: self.launcher.kernel_time()?, fallbacks })
    }

    /// Memory that may be handed out. It gets the pool's headroom only if the next batch's size `varies`.
    fn take_lasting(&mut self, bytes: usize, varies: bool) -> Result<Pooled<DeviceBlock>> {
        let allocate = |roomy| self.launcher.allocate(if varies { roomy } else { bytes.max(1) });
        let block = self.outputs.take(bytes, allocate)?;
        block.reclaim()?;
        if self.poison {
            self.launcher.poison(&block);
        }
        Ok(block)
    }

    /// Memory that is dropped within the batch.
    fn take(&mut self, bytes: usize) -> Result<Region<DeviceBlock>> {
        // The arena frees blocks as it grows, and launches that are held back may use those.
        if !self.arena.has_free(bytes) {
            self.launcher.flush()?;
        }
        // The driver releases what was freed only at a wait.
        let allocate = |bytes| self.launcher.wait().and_then(|()| self.launcher.allocate(bytes));
        let region = self.arena.take(bytes, allocate)?;
        if self.poison {
            self.launcher.poison(&region);
        }
        Ok(region)
    }

    /// Launches the kernel on the table.
    fn launch(&mut self, kernel: Variant) -> Result<()> {
        let Some((launch, blocks)) = self.table.finish()? else { return Ok(()) };
        let _span = tracing::info_span!("launch", kernel = ?kernel.kernel).entered();
        let (function, grid) = (self.gpu.modules.get(kernel)?, [blocks, kernel.kernel.threads()]);
        self.launcher.launch(function, grid, &self.table.bytes, launch)
    }
}

impl executor::Executor for Executor {
    fn processor(&self) -> Processor {
        Processor::Cuda(self.gpu.ordinal)
    }

    fn run<'a>(
        &'a mut self,
        plan: &'a Plan,
        host: Host<'a>,
        gathers: bool,
    ) -> Pending<'a, Result<Executed>> {
        Box::pin(ready(self.run_plan(plan, host, gathers)))
    }

    fn copies(&mut self, samples: &[Tensor]) -> Option<Result<Vec<Tensor>>> {
        Some(self.aligned_copies(samples))
    }

    fn staging_allocator(&self) -> Option<Box<dyn StagingAllocator>> {
        Some(Box::new(Slabs::new(self.launcher.pinned_allocator.clone(), self.slabs.clone())))
    }
}

impl Run<'_> {
    fn queue_all(&mut self) -> Result<()> {
        waves::of(self.plan).iter().try_for_each(|wave| {
            self.search(&wave.files)?;
            self.queue_wave(&wave.jobs)
        })
    }

    fn queue_wave(&mut self, jobs: &[JobId]) -> Result<()> {
        let plan = self.plan;
        for node in jobs.chunk_by(|&a, &b| plan.jobs[a].node == plan.jobs[b].node) {
            let jobs = node.iter().map(|&id| &plan.jobs[id]);
            let reads = jobs.clone().enumerate().flat_map(|(reader, job)| {
                plan.sources(job)
                    .filter_map(move |id| Some([node.binary_search(&id).ok()?, reader]))
            });
            let kinds = jobs.map(|job| {
                (job.device, Variant::of(plan, job).filter(|_| job.device == Device::Gpu))
            });
            for (kind, mut jobs) in schedule::schedule(kinds, reads.collect()) {
                jobs.iter_mut().for_each(|job| *job = node[*job]);
                match kind {
                    (Device::Cpu, _) => self.for_cpu.extend(jobs),
                    (Device::Gpu, None) => self.decode(&jobs)?,
                    (Device::Gpu, Some(kernel)) => {
                        self.run_cpu_jobs()?;
                        self.queue_kernel(kernel, &jobs).map_err(|error| {
                            error.in_node(&plan.node_ids[plan.jobs[node[0]].node])
                        })?;
                    }
                }
            }
        }
        self.run_cpu_jobs()
    }

    /// Each output's samples, which are complete once the stream is waited for.
    fn queue_outputs(&mut self, gathers: bool) -> Result<Vec<Vec<Tensor>>> {
        let plan = self.plan;
        let on_gpu = plan.outputs.iter().filter(|output| output.device == Device::Gpu && !gathers);
        self.upload(on_gpu.flat_map(|output| &output.jobs).copied())?;
        let mut outputs = Vec::with_capacity(plan.outputs.len());
        for output in &plan.outputs {
            let samples = output.jobs.iter().map(|&job| self.results.get(job).cloned());
            let samples = samples.collect::<Result<Vec<_>>>()?;
            outputs.push(if gathers { self.executor.queue_gather(samples)? } else { samples });
        }
        Ok(outputs)
    }

    fn run_cpu_jobs(&mut self) -> Result<()> {
        let mut jobs = std::mem::take(&mut self.for_cpu);
        if jobs.is_empty() {
            return Ok(());
        }
        self.executor.launcher.flush()?;
        jobs.sort_unstable();
        let mut inputs = jobs.iter().flat_map(|&job| self.plan.sources(&self.plan.jobs[job]));
        if inputs.any(|input| {
            self.results.get(input).is_ok_and(|tensor| tensor.cuda_address().is_some())
        }) {
            self.executor.launcher.wait()?;
        }
        self.fallbacks += self.host.run_jobs(self.plan, &jobs, &mut self.results)?;
        Ok(())
    }

    /// Moves those of the results that are on the host to the GPU, in one copy.
    fn upload(&mut self, wanted: impl Iterator<Item = JobId>) -> Result<()> {
        let on_host = |&job: &JobId| {
            self.results.get(job).is_ok_and(|tensor| tensor.cuda_address().is_none())
        };
        let mut jobs: Vec<JobId> = wanted.filter(on_host).collect();
        if jobs.is_empty() {
            return Ok(());
        }
        jobs.sort_unstable();
        jobs.dedup();
        let (block, offsets, len) = self.allocate_together(&jobs)?;
        let source = |&job: &JobId| self.results.get(job).cloned();
        let tensors = jobs.iter().map(source).collect::<Result<Vec<_>>>()?;
        let sources = tensors.iter().map(|tensor| tensor.host_bytes().ok_or_else(missing_input));
        self.stage(&sources.collect::<Result<Vec<_>>>()?, &offsets, &block, len)?;
        for (job, offset) in jobs.into_iter().zip(offsets) {
            self.results
                .put(job, Tensor::new(self.plan.jobs[job].output.clone(), block.clone(), offset));
        }
        Ok(())
    }

    fn queue_kernel(&mut self, kernel: Variant, jobs: &[JobId]) -> Result<()> {
        let plan = self.plan;
        self.upload(jobs.iter().flat_map(|&job| plan.sources(&plan.jobs[job])))?;
        let tensors = self.allocate(jobs)?;
        let targets = tensors.iter().map(address).collect::<Result<Vec<_>>>()?;
        if self.executor.uses_stand_in(kernel) {
            self.queue_stand_ins(jobs, &targets)?;
        } else {
            self.executor.table.start(kernel.kernel);
            for (&job, target) in jobs.iter().zip(targets) {
                let input = |id| address(self.results.get(id)?);
                self.executor.table.add(plan, &plan.jobs[job], target, input)?;
            }
            self.executor.launch(kernel)?;
        }
        for (&job, tensor) in jobs.iter().zip(tensors) {
            self.results.put(job, tensor);
            self.results.release_inputs(plan, &plan.jobs[job]);
        }
        Ok(())
    }
}

fn address(tensor: &Tensor) -> Result<u64> {
    tensor.cuda_address().ok_or_else(missing_input)
}
