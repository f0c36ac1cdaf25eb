//! In place of `executor.rs`: runs a preview's plans on WebGPU while that works, and otherwise on the CPU.

use super::RanOn;
use crate::backend::{cpu, wgpu};
use crate::error::Result;
use crate::plan::{Plan, Program};
use crate::runtime::{Backend, Options, open_gpu, run_on_gpu};
use crate::tensor::Tensor;
use std::cell::{Cell, RefCell};

#[derive(Default)]
pub struct Executor {
    cpu: cpu::Executor,
    ran_on: Cell<RanOn>,
    /// The back end that is yet to be opened.
    wanted: Option<Backend>,
    gpu: RefCell<Option<wgpu::Executor>>,
}

/// Opens a back end's device, and says what it is, or why it doesn't work.
pub async fn probe(back_end: RanOn) -> Result<String> {
    let backend = match back_end {
        RanOn::Cpu => Backend::Cpu,
        RanOn::Cuda => Backend::Cuda,
        RanOn::Wgpu => Backend::Wgpu,
    };
    let device = match open_gpu(backend).await? {
        Some(gpu) if gpu.is_software() => "A GPU in software, which is slower than the CPU",
        Some(_) => "The GPU that the browser offers",
        None => "One thread, with WebAssembly's SIMD",
    };
    Ok(device.to_owned())
}

impl Executor {
    pub fn on(options: Options) -> Self {
        Self { wanted: Some(options.chosen_backend()), ..Self::default() }
    }

    /// Only the first call does anything.
    pub async fn open(&mut self, _: &Program) {
        let Some(backend) = self.wanted.take() else { return };
        if let Ok(Some(gpu)) = open_gpu(backend).await {
            self.gpu = wgpu::Executor::new(gpu, false, false).await.ok().into();
        }
        self.ran_on.set(self.back_end());
    }

    /// What ran the latest plan.
    pub fn ran_on(&self) -> RanOn {
        self.ran_on.get()
    }

    /// What the next plan is meant to run on.
    pub fn back_end(&self) -> RanOn {
        if self.gpu.borrow().is_some() { RanOn::Wgpu } else { RanOn::Cpu }
    }

    pub async fn run(&self, plan: &Plan) -> Result<Vec<Vec<Tensor>>> {
        self.ran_on.set(self.back_end());
        let Some(mut gpu) = self.gpu.take() else { return self.cpu.run(plan) };
        let (mut outcome, mut works) = (run_on_gpu(&mut gpu, &self.cpu, plan).await, true);
        if outcome.is_err() && !plan.has_kernels() {
            outcome = self.cpu.run(plan);
            // What the CPU fails at too, such as a bad file, is no fault of the GPU's.
            if outcome.is_ok() {
                self.ran_on.set(RanOn::Cpu);
                works = gpu.recover().await.unwrap_or(false);
            }
        }
        self.gpu.replace(works.then_some(gpu));
        outcome
    }
}
