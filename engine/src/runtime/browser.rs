//! The runtime of a browser's worker, in place of `mod.rs`: one lane, which awaits files and the GPU.

mod batch;
mod options;

pub use batch::{Batch, Sample, Skipped};
pub use options::{Backend, Handover, OnError, Options};

use crate::backend::{cpu, wgpu};
use crate::check::check_with;
use crate::error::{Result, fail};
use crate::graph::Graph;
use crate::io::{Disk, Loaded, Storage};
use crate::parallel::Threads;
use crate::plan::{BatchSpec, Epoch, Plan, Planner, Program, Run, Stage};
use crate::primitive::{Device, Processor};
use crate::tensor::Tensor;
use std::sync::{Arc, OnceLock};

static STORAGE: OnceLock<Arc<dyn Storage>> = OnceLock::new();

/// Says what stands for the disk in this worker, before anything is read.
pub fn mount(storage: Arc<dyn Storage>) {
    STORAGE.get_or_init(|| storage);
}

pub(crate) fn storage() -> Arc<dyn Storage> {
    STORAGE.get_or_init(|| Arc::new(Disk::default())).clone()
}

/// The worker's one device, so that each shader is compiled once.
pub async fn open_gpu(backend: Backend) -> Result<Option<Arc<wgpu::Gpu>>> {
    static OPENED: OnceLock<Result<Arc<wgpu::Gpu>>> = OnceLock::new();
    match backend {
        Backend::Cpu => return Ok(None),
        Backend::Cuda => fail!("a browser has no CUDA"),
        Backend::Auto | Backend::Wgpu => {}
    }
    let opened = match OPENED.get() {
        Some(opened) => opened,
        None => {
            let opened = wgpu::Gpu::with_limits(wgpu::Limits::WIDEST).await;
            OPENED.get_or_init(|| opened)
        }
    };
    match opened {
        Err(_) if backend == Backend::Auto => Ok(None),
        opened => opened.clone().map(Some),
    }
}

/// Nothing can wait for a tensor later, so all outputs come to the host.
pub(crate) async fn run_on_gpu(
    gpu: &mut wgpu::Executor,
    cpu: &cpu::Executor,
    plan: &Plan,
) -> Result<Vec<Vec<Tensor>>> {
    let mut plan = plan.clone();
    plan.outputs.iter_mut().for_each(|output| output.device = Device::Cpu);
    Ok(gpu.run(&plan, wgpu::Host { cpu, threads: &Threads }).await?.0)
}

pub(crate) struct Shared {
    pub program: Program,
    pub epoch: Epoch,
    pub names: Arc<[String]>,
    pub threads: Threads,
    fuse: bool,
    cpu: cpu::Executor,
    gpu: Option<Arc<wgpu::Gpu>>,
}

pub(crate) struct Lane {
    pub shared: Arc<Shared>,
    gpu: Option<wgpu::Executor>,
}

impl Run for Lane {
    async fn run(&mut self, plan: &Plan) -> Result<Vec<Vec<Tensor>>> {
        let Some(gpu) = &mut self.gpu else { return self.shared.cpu.run(plan) };
        gpu.recover().await?;
        run_on_gpu(gpu, &self.shared.cpu, plan).await
    }
}

impl Lane {
    async fn new(shared: Arc<Shared>) -> Result<Self> {
        let gpu = match shared.gpu.clone() {
            Some(gpu) => Some(wgpu::Executor::new(gpu, false, false).await?),
            None => None,
        };
        Ok(Self { shared, gpu })
    }

    pub async fn read(&self, spec: &BatchSpec) -> Result<Vec<Loaded>> {
        self.shared.program.read_files(&*storage(), spec).await
    }

    /// No framework takes batches here.
    pub fn gathered(&mut self, outputs: Vec<Vec<Tensor>>) -> Result<Vec<Vec<Tensor>>> {
        Ok(outputs)
    }

    /// The run's batch of this number.
    pub async fn whole_batch(&mut self, number: u64) -> Result<Batch> {
        let shared = self.shared.clone();
        let Shared { program, epoch, .. } = &*shared;
        let spec = epoch.numbered(number);
        let files = self.read(&spec).await?;
        let mut planner = Planner::new(program, &spec, &files);
        let plan = loop {
            match planner.advance()? {
                Stage::Early(plan) => planner.supply(self.run(&plan.optimised(shared.fuse)).await?),
                Stage::Last(plan) => break plan.optimised(shared.fuse),
            }
        };
        let outputs = self.run(&plan).await?;
        Ok(Batch::new((program, &spec), &shared.names, plan, outputs))
    }
}

/// A running graph, which makes each batch when it is asked for.
pub struct Pipeline {
    lane: Lane,
    next: u64,
    total: u64,
    notes: Vec<String>,
}

impl Pipeline {
    /// Checks the graph, and lists its data.
    pub async fn open(graph: &Graph, options: Options) -> Result<Self> {
        let checked = check_with(graph, &options.overrides);
        checked.refuse_errors(graph)?;
        let mut notes: Vec<String> = checked.problems.iter().map(ToString::to_string).collect();
        let (names, ports): (Vec<_>, _) = checked.outputs.iter().cloned().unzip();
        let gpu = open_gpu(options.backend).await?;
        let processor = if gpu.is_some() { Processor::Wgpu } else { Processor::Cpu };
        let mut program = Program::new(checked, ports, processor, options.feeds.clone());
        program.vet()?;
        program.watch(options.watch);
        while let Some((id, open, args)) = program.unopened() {
            let dataset = open(args, &*storage()).await.map_err(|error| error.in_node(id))?;
            notes.extend(dataset.notes.iter().map(|note| format!("node {id:?}: {note}")));
            program.attach(Arc::new(dataset))?;
        }
        notes.extend(program.short_readers());
        let (epoch, total) = options.schedule(&program)?;
        let (names, fuse, cpu) = (names.into(), options.fuse, cpu::Executor::default());
        let shared = Shared { program, epoch, names, threads: Threads, fuse, cpu, gpu };
        Ok(Self { lane: Lane::new(Arc::new(shared)).await?, next: 0, total, notes })
    }

    /// The pipeline, and a lane for the caller to drive.
    pub(crate) async fn with_lane(graph: &Graph, options: Options) -> Result<(Self, Lane)> {
        let pipeline = Self::open(graph, options).await?;
        let lane = Lane::new(pipeline.lane.shared.clone()).await?;
        Ok((pipeline, lane))
    }

    pub async fn next_batch(&mut self) -> Result<Option<Batch>> {
        if self.next == self.total {
            return Ok(None);
        }
        self.next += 1;
        self.lane.whole_batch(self.next - 1).await.map(Some)
    }

    pub fn backend(&self) -> Backend {
        if self.lane.gpu.is_some() { Backend::Wgpu } else { Backend::Cpu }
    }

    pub fn threads(&self) -> usize {
        1
    }

    pub fn batches_per_epoch(&self) -> u64 {
        self.lane.shared.epoch.batches()
    }

    /// The number of samples in the whole run, padding included.
    pub fn total_samples(&self) -> u64 {
        self.lane.shared.epoch.samples_in(self.total)
    }

    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}
