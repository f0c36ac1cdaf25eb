//! Runs plans on one CUDA stream, handing the CPU its jobs and copying between the two.
//!
//! An executor has its own stream, pinned staging and device memory. The stream's order is all the
//! synchronisation that reusing memory needs, and a batch is handed out only after its stream has finished.
//! When Python drops a batch, an event is recorded on each busy stream of PyTorch's pool, and this stream
//! waits for those before it uses the memory again.
//!
//! Where a node's samples take their steps in different orders, the next launch goes to the kernel that
//! has the largest fraction of its jobs ready.

mod copying;
mod decode;
mod files;
mod schedule;

use super::Gpu;
use super::driver::{DeviceBlock, Event, PinnedAllocator, PinnedBlock, Slabs, Stream};
use super::launch::{Table, Variant};
use pasteup_ir::error::Result;
use pasteup_ir::executor::{self, Executed, Host};
use pasteup_ir::executor::{POISON, Results, missing_input, pack};
use pasteup_ir::file::StagingAllocator;
use pasteup_ir::parallel::Pending;
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::{Device, JobId, Processor};
use pasteup_ir::tensor::{Pool, Pooled, Tensor};
use std::future::ready;
use std::sync::Arc;

/// One prefetch worker's part of the GPU. Its memory is its own, so the stream's order makes reuse safe.
pub struct Executor {
    gpu: Arc<Gpu>,
    /// It is dropped before the stream, whose last wait lets the driver release its memory.
    device: Pool<DeviceBlock>,
    stream: Stream,
    pinned_allocator: Arc<PinnedAllocator>,
    pinned: Pool<PinnedBlock>,
    /// What files are read into.
    slabs: Pool<PinnedBlock>,
    table: Table,
    poison: bool,
    /// Events before and after each kernel of this batch, if kernels are timed.
    timings: Option<Vec<[Event; 2]>>,
}

/// One batch in progress.
struct Run<'a> {
    executor: &'a mut Executor,
    plan: &'a Plan,
    host: Host<'a>,
    /// See [`Executed::fallbacks`].
    fallbacks: usize,
    results: Results,
    /// Jobs for the CPU, held back so that neighbouring nodes run as one chain.
    for_cpu: Vec<JobId>,
    /// The jobs that the JPEG kernels took, and for each whether its stream turns out to be damaged.
    unchecked: Vec<(Vec<JobId>, Tensor)>,
    /// Those found so in an earlier try at the batch.
    damaged: &'a [JobId],
}

impl Executor {
    pub fn new(gpu: Arc<Gpu>, poison: bool, time_kernels: bool) -> Result<Self> {
        Ok(Self {
            stream: Stream::new(gpu.context.clone())?,
            pinned_allocator: PinnedAllocator::new(gpu.context.clone()),
            gpu,
            device: Pool::default(),
            pinned: Pool::default(),
            slabs: Pool::default(),
            table: Table::default(),
            poison,
            timings: time_kernels.then(Vec::new),
        })
    }

    fn run_plan(&mut self, plan: &Plan, host: Host<'_>, gathers: bool) -> Result<Executed> {
        self.gpu.context.enter()?;
        host.cpu.start_batch();
        self.device.start_batch();
        self.pinned.start_batch();
        self.slabs.start_batch();
        self.timings.iter_mut().for_each(Vec::clear);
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
                for_cpu,
                unchecked,
                damaged: &damaged,
            };
            let queued = run.queue_all().and_then(|()| run.queue_outputs(gathers));
            // Also after an error, as the GPU may still read the plan's files and tensors.
            let waited = run.executor.stream.wait();
            let (outputs, found) = (queued?, waited.and_then(|()| run.newly_damaged())?);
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
        let spans = self
            .timings
            .as_mut()
            .map(|timings| timings.iter().map(|[start, end]| end.since(start)).sum());
        Ok(Executed { outputs, kernel_time: spans.transpose()?, fallbacks })
    }

    fn take(&self, bytes: usize) -> Result<Pooled<DeviceBlock>> {
        let block = self.device.take(bytes, |bytes| DeviceBlock::allocate(&self.stream, bytes))?;
        block.reclaim()?;
        if self.poison {
            self.stream.fill(&block, POISON)?;
        }
        Ok(block)
    }

    fn take_pinned(&self, bytes: usize) -> Result<Pooled<PinnedBlock>> {
        self.pinned.take(bytes, |bytes| self.pinned_allocator.allocate(bytes))
    }

    /// Uploads the table and launches the kernel on it.
    fn launch(&mut self, kernel: Variant) -> Result<()> {
        let Some((launch, blocks)) = self.table.finish()? else { return Ok(()) };
        let _span = tracing::info_span!("launch", kernel = ?kernel.kernel).entered();
        let (function, len) = (self.gpu.modules.get(kernel)?, self.table.bytes.len());
        let (mut staging, table) = (self.take_pinned(len)?, self.take(len)?);
        staging.bytes_mut()[..len].copy_from_slice(&self.table.bytes);
        self.stream.upload(staging, &table, len)?;
        let start = self.timings.is_some().then(|| self.stream.mark()).transpose()?;
        self.stream.launch(function, [blocks, kernel.kernel.threads()], &table, launch)?;
        if let (Some(timings), Some(start)) = (&mut self.timings, start) {
            timings.push([start, self.stream.mark()?]);
        }
        Ok(())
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
        Some(Box::new(Slabs::new(self.pinned_allocator.clone(), self.slabs.clone())))
    }
}

impl Run<'_> {
    fn queue_all(&mut self) -> Result<()> {
        let plan = self.plan;
        let pending = plan.pending();
        for node in pending.chunk_by(|&a, &b| plan.jobs[a].node == plan.jobs[b].node) {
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
        jobs.sort_unstable();
        let mut inputs = jobs.iter().flat_map(|&job| self.plan.sources(&self.plan.jobs[job]));
        if inputs.any(|input| {
            self.results.get(input).is_ok_and(|tensor| tensor.cuda_address().is_some())
        }) {
            self.executor.stream.wait()?;
        }
        self.fallbacks += self.host.run_jobs(self.plan, &jobs, &mut self.results)?;
        Ok(())
    }

    /// One block for the jobs' results, and a tensor in it for each.
    fn allocate(&self, jobs: &[JobId]) -> Result<(Arc<Pooled<DeviceBlock>>, Vec<usize>, usize)> {
        let (offsets, bytes) = pack(jobs.iter().map(|&job| &self.plan.jobs[job].output));
        Ok((Arc::new(self.executor.take(bytes)?), offsets, bytes))
    }

    fn put(&mut self, job: JobId, block: &Arc<Pooled<DeviceBlock>>, offset: usize) {
        self.results
            .put(job, Tensor::new(self.plan.jobs[job].output.clone(), block.clone(), offset));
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
        let (block, offsets, len) = self.allocate(&jobs)?;
        let source = |&job: &JobId| self.results.get(job).cloned();
        let tensors = jobs.iter().map(source).collect::<Result<Vec<_>>>()?;
        let sources = tensors.iter().map(|tensor| tensor.host_bytes().ok_or_else(missing_input));
        self.stage(&sources.collect::<Result<Vec<_>>>()?, &offsets, &block, len)?;
        jobs.into_iter().zip(offsets).for_each(|(job, offset)| self.put(job, &block, offset));
        Ok(())
    }

    fn queue_kernel(&mut self, kernel: Variant, jobs: &[JobId]) -> Result<()> {
        let plan = self.plan;
        self.upload(jobs.iter().flat_map(|&job| plan.sources(&plan.jobs[job])))?;
        let (block, offsets, _) = self.allocate(jobs)?;
        self.executor.table.clear();
        for (&job, &offset) in jobs.iter().zip(&offsets) {
            self.executor.table.add(
                plan,
                &plan.jobs[job],
                block.address() + offset as u64,
                &self.results,
            )?;
        }
        self.executor.launch(kernel)?;
        for (&job, offset) in jobs.iter().zip(offsets) {
            self.put(job, &block, offset);
            self.results.release_inputs(plan, &plan.jobs[job]);
        }
        Ok(())
    }
}
