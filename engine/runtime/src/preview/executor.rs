//! Runs a preview's plans on a GPU while that works, and otherwise on the CPU.

use crate::run::windows::{has_windows, read_windows};
use crate::run::{Backend, Gpu, Options, PlanRunner};
use pasteup_compiler::plan::{CompiledGraph, Run};
use pasteup_data::Storage;
use pasteup_ir::error::Result;
use pasteup_ir::parallel::lock;
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::Processor;
use pasteup_ir::tensor::Tensor;
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct PreviewExecutor {
    cpu: pasteup_cpu::Executor,
    wanted: Option<Options>,
    /// The graph's needs when the GPU was last opened: whether it uses a GPU at all, whether its
    /// kernels need wgpu instead of the CPU, and whether they need wgpu instead of CUDA.
    opened_for: Option<[bool; 3]>,
    gpu: Mutex<Option<PlanRunner>>,
}

impl PreviewExecutor {
    pub fn on(options: Options) -> Self {
        Self { wanted: Some(options), ..Self::default() }
    }

    /// Opens the GPU that a run of `compiled` would use, unless it is already open. `compiled` must
    /// be placed for CUDA.
    pub async fn open(&mut self, compiled: &CompiledGraph) {
        let [a, b] = [Processor::Cpu, Processor::Cuda(0)].map(|other| compiled.needs_wgpu(other));
        let needs = [compiled.uses_gpu(), a, b];
        let is_new = self.opened_for.replace(needs) != Some(needs);
        let Some(options) = self.wanted.as_ref().filter(|_| is_new) else { return };
        let executor = match Gpu::open(options, compiled).await {
            Ok((Some(gpu), _)) => gpu.executor(false, false).await.ok(),
            Ok((None, _)) | Err(_) => None,
        };
        let runner = |gpu| PlanRunner::new(Some(gpu), self.cpu.clone(), Arc::default());
        self.gpu = Mutex::new(executor.map(runner));
    }

    /// The processor that ran the latest plan, and will be tried for the next.
    pub fn processor(&self) -> Processor {
        lock(&self.gpu).as_ref().map_or(Processor::Cpu, |gpu| gpu.executor.processor())
    }

    pub fn backend(&self) -> Backend {
        self.processor().into()
    }

    /// Runs a plan. With a GPU, only one thread at a time may call this.
    pub async fn run(&self, plan: &Plan, storage: &dyn Storage) -> Result<Vec<Vec<Tensor>>> {
        let windowed =
            if has_windows(plan) { Some(read_windows(plan, storage).await?) } else { None };
        let plan = windowed.as_ref().unwrap_or(plan);
        let taken = lock(&self.gpu).take();
        let Some(mut gpu) = taken else { return self.cpu.run_plan(plan) };
        let outcome = match gpu.run(plan).await {
            // Drop a GPU that fails where the CPU succeeds, as when training has filled its memory.
            Err(_) if !plan.has_kernels() => match self.cpu.run_plan(plan) {
                Ok(outputs) => return Ok(outputs),
                failed => failed,
            },
            outcome => outcome,
        };
        *lock(&self.gpu) = Some(gpu);
        outcome
    }
}
