//! Runs a preview's plans on a GPU while that works, and otherwise on the CPU.

use super::RanOn;
use crate::backend::cpu;
use crate::error::Result;
use crate::plan::Plan;
use crate::tensor::Tensor;
#[cfg(not(target_arch = "wasm32"))]
use {
    crate::runtime::gpu::{Gpu, GpuExecutor},
    crate::runtime::{Backend, Options},
    rayon::{ThreadPool, ThreadPoolBuilder},
};

#[derive(Default)]
pub struct Executor {
    cpu: cpu::Executor,
    /// What ran the latest plan.
    pub ran_on: RanOn,
    /// The options whose GPU is yet to be opened.
    #[cfg(not(target_arch = "wasm32"))]
    wanted: Option<Options>,
    #[cfg(not(target_arch = "wasm32"))]
    gpu: Option<(GpuExecutor, ThreadPool)>,
}

#[cfg(not(target_arch = "wasm32"))]
impl Executor {
    pub fn on(options: Options) -> Self {
        Self { wanted: Some(options), ..Self::default() }
    }

    /// The first call opens it.
    pub fn has_gpu(&mut self) -> bool {
        if let Some(options) = self.wanted.take() {
            let gpu = match options.chosen_backend() {
                Backend::Auto => Gpu::best().0,
                _ => Gpu::named(&options).ok().flatten(),
            };
            self.gpu = gpu.and_then(|gpu| {
                let threads = ThreadPoolBuilder::new().thread_name(|n| format!("preview-{n}"));
                Some((gpu.executor(false, false).ok()?, threads.build().ok()?))
            });
        }
        self.gpu.is_some()
    }

    pub fn run(&mut self, plan: &Plan) -> Result<Vec<Vec<Tensor>>> {
        self.ran_on = RanOn::Cpu;
        let Some((gpu, threads)) = &mut self.gpu else { return self.cpu.run(plan) };
        if let Ok((outputs, _)) = gpu.run(plan, &self.cpu, threads) {
            self.ran_on =
                if matches!(gpu, GpuExecutor::Cuda(_)) { RanOn::Cuda } else { RanOn::Wgpu };
            return Ok(outputs);
        }
        // What the CPU fails at too, such as a bad file, is no fault of the GPU's.
        let outputs = self.cpu.run(plan)?;
        if !gpu.recover().unwrap_or(false) {
            self.gpu = None;
        }
        Ok(outputs)
    }
}

#[cfg(target_arch = "wasm32")]
impl Executor {
    pub fn has_gpu(&mut self) -> bool {
        false
    }

    pub fn run(&mut self, plan: &Plan) -> Result<Vec<Vec<Tensor>>> {
        self.cpu.run(plan)
    }
}
