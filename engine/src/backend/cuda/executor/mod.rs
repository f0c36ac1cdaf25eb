//! Runs plans on one CUDA stream, handing the CPU its jobs and copying between the two.

mod copying;
mod decode;
mod files;
mod schedule;

use super::Gpu;
use super::driver::{DeviceBlock, Event, PinnedAllocator, PinnedBlock, Slabs, Stream};
use super::launch::{Table, Variant};
use crate::backend::{POISON, Results, cpu, missing_input, pack};
use crate::error::Result;
use crate::io::Lender;
use crate::plan::Plan;
use crate::primitive::{Device, JobId};
use crate::tensor::{Pool, Pooled, Tensor};
use rayon::ThreadPool;
use std::sync::Arc;
use std::time::Duration;

/// One lane's part of the GPU. Its memory is its own, so the stream's order makes reuse safe.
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
    lane: &'a mut Executor,
    plan: &'a Plan,
    cpu: &'a cpu::Executor,
    threads: &'a ThreadPool,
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

    /// The memory that one batch's files are best read into.
    pub fn lender(&self) -> Box<dyn Lender> {
        Box::new(Slabs::new(self.pinned_allocator.clone(), self.slabs.clone()))
    }

    /// Each output's samples, complete, and the kernels' time if that was asked for.
    pub fn run(
        &mut self,
        plan: &Plan,
        cpu: &cpu::Executor,
        threads: &ThreadPool,
    ) -> Result<(Vec<Vec<Tensor>>, Option<Duration>)> {
        self.run_then(plan, cpu, threads, false)
    }

    /// If it `gathers`, each output's samples lie end to end on the GPU, wherever the plan wants them.
    pub fn run_then(
        &mut self,
        plan: &Plan,
        cpu: &cpu::Executor,
        threads: &ThreadPool,
        gathers: bool,
    ) -> Result<(Vec<Vec<Tensor>>, Option<Duration>)> {
        self.gpu.context.enter()?;
        cpu.start_batch();
        self.device.start_batch();
        self.pinned.start_batch();
        self.slabs.start_batch();
        self.timings.iter_mut().for_each(Vec::clear);
        let mut damaged = Vec::new();
        // Waiting for the decoder's verdict would stall every batch, so a damaged file costs a second try.
        let mut outputs = loop {
            let (results, for_cpu, unchecked) = (Results::new(plan), Vec::new(), Vec::new());
            let mut run = Run {
                lane: self,
                plan,
                cpu,
                threads,
                results,
                for_cpu,
                unchecked,
                damaged: &damaged,
            };
            let queued = run.queue_all().and_then(|()| run.queue_outputs(gathers));
            // Also after an error, as the GPU may still read the plan's files and tensors.
            let waited = run.lane.stream.wait();
            let (outputs, found) = (queued?, waited.and_then(|()| run.newly_damaged())?);
            if found.is_empty() {
                break outputs;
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
        Ok((outputs, spans.transpose()?))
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
            outputs.push(if gathers { self.lane.queue_gather(samples)? } else { samples });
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
            self.lane.stream.wait()?;
        }
        let (cpu, plan, results) = (self.cpu, self.plan, &mut self.results);
        self.threads.install(|| cpu.run_jobs(plan, &jobs, results))
    }

    /// One block for the jobs' results, and a tensor in it for each.
    fn allocate(&self, jobs: &[JobId]) -> Result<(Arc<Pooled<DeviceBlock>>, Vec<usize>, usize)> {
        let (offsets, bytes) = pack(jobs.iter().map(|&job| &self.plan.jobs[job].output));
        Ok((Arc::new(self.lane.take(bytes)?), offsets, bytes))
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
        self.lane.table.clear();
        for (&job, &offset) in jobs.iter().zip(&offsets) {
            self.lane.table.add(
                plan,
                &plan.jobs[job],
                block.address() + offset as u64,
                &self.results,
            )?;
        }
        self.lane.launch(kernel)?;
        for (&job, offset) in jobs.iter().zip(offsets) {
            self.put(job, &block, offset);
            self.results.release_inputs(plan, &plan.jobs[job]);
        }
        Ok(())
    }
}
