//! The runtime of a browser's worker, in place of `mod.rs`: one lane, which awaits files and the GPU.

mod batch;
mod label_fields;
mod opening;
mod options;

pub use batch::{Batch, Sample, Skipped};
pub use options::{Backend, Handover, OnError, Options};

use crate::backend::{cpu, wgpu};
use crate::error::{Result, fail};
use crate::graph::Graph;
use crate::io::{Disk, Loaded, Storage};
use crate::parallel::Threads;
use crate::plan::{BatchSpec, Epoch, Plan, Planner, Program, Run};
use crate::primitive::Processor;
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

pub(crate) async fn run_on_gpu(
    gpu: &mut wgpu::Executor,
    cpu: &cpu::Executor,
    plan: &Plan,
) -> Result<Vec<Vec<Tensor>>> {
    Ok(gpu.run(plan, wgpu::Host { cpu, threads: &Threads }).await?.0)
}

pub(crate) struct Shared {
    pub program: Program,
    pub epoch: Epoch,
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
        let early = async |stage: Plan| self.run(&stage.optimised(shared.fuse)).await;
        let plan = Planner::new(program, &spec, &files).finish(early).await?.optimised(shared.fuse);
        let outputs = self.run(&plan).await?;
        Ok(Batch::new(program, &spec, plan, outputs))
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
        let (checked, mut notes) = options.check(graph)?;
        let gpu = open_gpu(options.backend).await?;
        let processor = if gpu.is_some() { Processor::Wgpu } else { Processor::Cpu };
        let mut program = options.program(checked, processor);
        notes.extend(
            opening::open_readers(&mut program, &*storage(), options.exports_labels, |_, _| Ok(()))
                .await?,
        );
        let (epoch, total) = options.schedule(&program)?;
        let (fuse, cpu) = (options.fuse, cpu::Executor::default());
        let shared = Shared { program, epoch, threads: Threads, fuse, cpu, gpu };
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
