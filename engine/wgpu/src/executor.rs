//! Runs plans on a wgpu device, handing the CPU its jobs and copying between the two.

use super::Gpu;
use super::alignment::ALIGNMENT;
use super::dispatch::{KernelTimer, Recorder, fits_alone, split};
use super::memory::{Allocator, Span};
use super::task::Task;
use indexmap::IndexMap;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::executor::Results;
use pasteup_ir::executor::{self, Executed, Host};
use pasteup_ir::parallel::{Pending, map_in_parallel};
use pasteup_ir::plan::{Output, Plan};
use pasteup_ir::primitive::{Device, JobId, Processor};
use std::sync::Arc;

/// One prefetch worker's executor, with its own buffers on the shared GPU.
pub struct Executor {
    gpu: Arc<Gpu>,
    memory: Allocator,
    time_kernels: bool,
}

/// One batch in progress.
struct Run<'a> {
    memory: &'a Allocator,
    plan: &'a Plan,
    host: Host<'a>,
    results: Results,
    clock: Option<KernelTimer>,
    /// Jobs for the CPU, held back so that neighbouring nodes run as one chain.
    for_cpu: Vec<JobId>,
    /// See [`Executed::fallbacks`].
    fallbacks: usize,
}

impl Executor {
    pub async fn new(gpu: Arc<Gpu>, poison: bool, time_kernels: bool) -> Result<Self> {
        let memory = Allocator::new(gpu.device().await?, poison);
        Ok(Self { time_kernels: time_kernels && gpu.has_timestamps(), gpu, memory })
    }
}

impl executor::Executor for Executor {
    fn processor(&self) -> Processor {
        Processor::Wgpu
    }

    fn run<'a>(
        &'a mut self,
        plan: &'a Plan,
        host: Host<'a>,
        _: bool,
    ) -> Pending<'a, Result<Executed>> {
        Box::pin(async move {
            host.cpu.start_batch();
            self.memory.start_batch();
            let (results, clock) =
                (Results::new(plan), self.time_kernels.then(KernelTimer::default));
            let (memory, for_cpu) = (&self.memory, Vec::new());
            let run = Run { memory, plan, host, results, clock, for_cpu, fallbacks: 0 };
            run.finish().await.inspect_err(|_| self.memory.clear())
        })
    }

    fn recover(&mut self) -> Pending<'_, Result<bool>> {
        Box::pin(async move {
            let is_lost = self.memory.device.is_lost();
            if is_lost {
                let device = self.gpu.device().await;
                self.memory.device = device.map_err(|error| {
                    Error::failed(format!("the GPU was lost, and cannot be opened again: {error}"))
                })?;
                self.memory.clear();
            }
            Ok(is_lost)
        })
    }
}

/// The device that an output is delivered on. In a browser that is always the host, as a later read
/// couldn't block.
fn home(output: &Output) -> Device {
    if cfg!(target_arch = "wasm32") { Device::Cpu } else { output.device }
}

impl Run<'_> {
    async fn finish(mut self) -> Result<Executed> {
        let (plan, device) = (self.plan, &self.memory.device);
        for node in plan.pending().chunk_by(|&a, &b| plan.jobs[a].node == plan.jobs[b].node) {
            for wave in pasteup_ir::executor::waves(plan, node) {
                self.queue_wave(wave).await?;
            }
        }
        self.run_cpu_jobs().await?;
        let mut outputs = vec![Vec::new(); plan.outputs.len()];
        // A result may be wanted on both devices, so take the host's outputs before uploading.
        for place in [Device::Cpu, Device::Gpu] {
            let there = || (0..).zip(&plan.outputs).filter(|(_, output)| home(output) == place);
            let jobs = there().flat_map(|(_, output)| &output.jobs).copied();
            match place {
                Device::Cpu => self.memory.download(&mut self.results, jobs).await?,
                Device::Gpu => self.memory.upload(&mut self.results, jobs).await?,
            }
            let deliver = |&job: &JobId| {
                let tensor = self.results.get(job)?;
                if place == Device::Cpu { tensor.to_host() } else { Ok(tensor.clone()) }
            };
            for (number, output) in there() {
                outputs[number] = output.jobs.iter().map(deliver).collect::<Result<_>>()?;
            }
        }
        // A read ends after all work before it, and fails if the device was lost on the way.
        device.read(&[Span { buffer: &device.blank, offset: 0, len: ALIGNMENT }]).await?;
        let kernel_time = match self.clock {
            Some(clock) => Some(clock.total(device).await?),
            None => None,
        };
        Ok(Executed { outputs, kernel_time, fallbacks: self.fallbacks })
    }

    async fn queue_wave(&mut self, wave: Vec<JobId>) -> Result<()> {
        let (plan, limits) = (self.plan, self.memory.device.limits);
        let describe = |job: JobId| {
            Ok(Task::of(plan, job, limits).filter(|task| fits_alone(plan, task, limits)).ok_or(job))
        };
        let mut alike: IndexMap<_, Vec<Task>, foldhash::fast::FixedState> = IndexMap::default();
        let mut left = Vec::new();
        for task in self.host.threads.install(|| map_in_parallel(wave, describe))? {
            match task {
                Ok(task) => alike.entry(task.variants()).or_default().push(task),
                Err(job) => left.push(job),
            }
        }
        if let Some((_, tasks)) = alike.first() {
            let node = &plan.node_ids[plan.jobs[tasks[0].job].node];
            self.run_cpu_jobs().await?;
            for tasks in alike.values() {
                self.queue_tasks(tasks).await.map_err(|error| error.in_node(node))?;
            }
        }
        self.for_cpu.extend(left);
        Ok(())
    }

    /// Dispatches tasks that all have the same shaders.
    async fn queue_tasks(&mut self, tasks: &[Task]) -> Result<()> {
        let (plan, memory, mut pipelines) = (self.plan, self.memory, Vec::new());
        for variant in tasks[0].variants() {
            pipelines.push(memory.device.pipeline(variant).await?);
        }
        for run in split(plan, tasks, memory.device.limits) {
            memory.upload(&mut self.results, run.iter().flat_map(Task::inputs)).await?;
            let submit = || {
                let _span = tracing::info_span!("dispatch", samples = run.len()).entered();
                Recorder::new(memory, self.clock.as_mut()).submit(
                    plan,
                    run,
                    &pipelines,
                    &self.results,
                )
            };
            for (task, tensor) in run.iter().zip(memory.device.guarded(submit).await?) {
                self.results.put(task.job, tensor);
                self.results.release_inputs(plan, &plan.jobs[task.job]);
            }
        }
        Ok(())
    }

    async fn run_cpu_jobs(&mut self) -> Result<()> {
        let mut jobs = std::mem::take(&mut self.for_cpu);
        if jobs.is_empty() {
            return Ok(());
        }
        jobs.sort_unstable();
        let (plan, results) = (self.plan, &mut self.results);
        let inputs = jobs.iter().flat_map(|&job| plan.sources(&plan.jobs[job]));
        self.memory.download(results, inputs).await?;
        self.fallbacks += self.host.run_jobs(plan, &jobs, results)?;
        Ok(())
    }
}
