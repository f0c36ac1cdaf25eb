//! Runs a preview's plans on a GPU while that works, and otherwise on the CPU.

use super::{RanOn, lock};
use crate::backend::{cpu, cuda, wgpu};
use crate::error::Result;
use crate::plan::{Plan, Program};
use crate::primitive::Processor;
use crate::runtime::gpu::{Gpu, GpuExecutor};
use crate::runtime::{Backend, Options};
use crate::tensor::Tensor;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::Mutex;

#[derive(Default)]
pub struct Executor {
    cpu: cpu::Executor,
    ran_on: Mutex<RanOn>,
    wanted: Option<Options>,
    /// Whether kernels needed wgpu in the place of the CPU, and of CUDA, when the GPU was opened.
    opened_for: Option<[bool; 2]>,
    gpu: Mutex<Option<(GpuExecutor, ThreadPool)>>,
}

/// Opens a back end's device, and says what it is, or why it doesn't work.
pub async fn probe(back_end: RanOn) -> Result<String> {
    match back_end {
        RanOn::Cpu => Ok(format!("{} threads, {}", rayon::current_num_threads(), cpu::simd_name())),
        RanOn::Cuda => cuda::Gpu::open().map(|_| "The first NVIDIA GPU".to_owned()),
        RanOn::Wgpu => wgpu::Gpu::open().map(|gpu| match gpu.is_software() {
            false => gpu.name(),
            true => format!("{}, which is software and slower than the CPU", gpu.name()),
        }),
    }
}

impl Executor {
    pub fn on(options: Options) -> Self {
        Self { wanted: Some(options), ..Self::default() }
    }

    /// Opens the GPU that a run of the program would take, unless that is open.
    pub async fn open(&mut self, program: &Program) {
        let needs = [Processor::Cpu, Processor::Cuda(0)].map(|other| program.needs_wgpu(other));
        let is_new = self.opened_for.replace(needs) != Some(needs);
        let Some(options) = self.wanted.as_ref().filter(|_| is_new) else { return };
        let gpu = match options.chosen_backend() {
            Backend::Auto => Gpu::best(options, program).0,
            _ => Gpu::named(options).ok().flatten(),
        };
        self.gpu = Mutex::new(gpu.and_then(|gpu| {
            let threads = ThreadPoolBuilder::new()
                .num_threads(rayon::current_num_threads())
                .thread_name(|n| format!("preview-{n}"));
            Some((gpu.executor(false, false).ok()?, threads.build().ok()?))
        }));
        self.ran_on = self.back_end().into();
    }

    /// What ran the latest plan.
    pub fn ran_on(&self) -> RanOn {
        *lock(&self.ran_on)
    }

    /// What the next plan is meant to run on.
    pub fn back_end(&self) -> RanOn {
        match &*lock(&self.gpu) {
            Some((GpuExecutor::Cuda(_), _)) => RanOn::Cuda,
            Some((GpuExecutor::Wgpu(_), _)) => RanOn::Wgpu,
            None => RanOn::Cpu,
        }
    }

    /// With a GPU, only one thread at a time may call this.
    pub async fn run(&self, plan: &Plan) -> Result<Vec<Vec<Tensor>>> {
        let meant = self.back_end();
        *lock(&self.ran_on) = meant;
        if meant == RanOn::Cpu {
            return self.cpu.run(plan);
        }
        let mut held = lock(&self.gpu);
        let Some((gpu, threads)) = &mut *held else { return self.cpu.run(plan) };
        match gpu.run(plan, &self.cpu, threads) {
            Ok((outputs, _)) => return Ok(outputs),
            Err(error) if plan.has_kernels() => return gpu.recover().and(Err(error)),
            Err(_) => {}
        }
        // What the CPU fails at too, such as a bad file, is no fault of the GPU's.
        let outputs = self.cpu.run(plan)?;
        *lock(&self.ran_on) = RanOn::Cpu;
        if !gpu.recover().unwrap_or(false) {
            *held = None;
        }
        Ok(outputs)
    }
}
