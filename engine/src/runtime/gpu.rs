//! The two GPU back ends behind one face, and the order in which they are tried.

use super::{Backend, Options};
use crate::backend::{cpu, cuda, wgpu};
use crate::error::{Error, Result};
use crate::io::Lender;
use crate::plan::{Plan, Program};
use crate::primitive::Processor;
use crate::tensor::Tensor;
use rayon::ThreadPool;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone)]
pub enum Gpu {
    Cuda(Arc<cuda::Gpu>),
    Wgpu(Arc<wgpu::Gpu>),
}

impl Gpu {
    /// The one that was asked for by name. `None` for any other back end.
    pub fn named(options: &Options) -> Result<Option<Self>> {
        let (name, gpu) = match options.backend {
            Backend::Cuda => {
                ("CUDA", cuda::Gpu::open_numbered(options.cuda_ordinal).map(Self::Cuda))
            }
            Backend::Wgpu => {
                ("wgpu", options.wgpu.clone().map_or_else(wgpu::Gpu::open, Ok).map(Self::Wgpu))
            }
            Backend::Auto | Backend::Cpu => return Ok(None),
        };
        gpu.map(Some).map_err(|error| {
            Error::failed(format!(
                "{name} doesn't work here: {error}. Choose the back end `cpu` or `auto` to run without it"
            ))
        })
    }

    /// The fastest one on which the program's kernels run. Unless it is CUDA, a note says why.
    pub fn best(options: &Options, program: &Program) -> (Option<Self>, Option<String>) {
        let (fastest, note) = Self::fastest(options);
        if program.needs_wgpu(Self::processor(fastest.as_ref(), options))
            && let Ok(gpu) = wgpu::Gpu::open()
        {
            let note = format!("running on {} through wgpu, for the graph's WGSL", gpu.name());
            return (Some(Self::Wgpu(gpu)), Some(note));
        }
        (fastest, note)
    }

    /// CUDA, or else wgpu on a real GPU.
    fn fastest(options: &Options) -> (Option<Self>, Option<String>) {
        let no_cuda = match cuda::Gpu::open_numbered(options.cuda_ordinal) {
            Ok(gpu) => return (Some(Self::Cuda(gpu)), None),
            Err(error) => error,
        };
        match wgpu::Gpu::open_hardware() {
            Ok(gpu) => {
                let note = format!("running on {} through wgpu, as {no_cuda}", gpu.name());
                (Some(Self::Wgpu(gpu)), Some(note))
            }
            Err(no_wgpu) => (None, Some(format!("running on the CPU, as {no_cuda}; {no_wgpu}"))),
        }
    }

    /// What a run with these options has, once this is open.
    pub fn processor(gpu: Option<&Self>, options: &Options) -> Processor {
        match gpu {
            Some(Self::Cuda(_)) => Processor::Cuda(options.cuda_ordinal),
            Some(Self::Wgpu(_)) => Processor::Wgpu,
            None => Processor::Cpu,
        }
    }

    pub fn backend(&self) -> Backend {
        match self {
            Self::Cuda(_) => Backend::Cuda,
            Self::Wgpu(_) => Backend::Wgpu,
        }
    }

    pub fn executor(&self, poison: bool, time_kernels: bool) -> Result<GpuExecutor> {
        match self.clone() {
            Self::Cuda(gpu) => {
                Ok(GpuExecutor::Cuda(cuda::Executor::new(gpu, poison, time_kernels)?.into()))
            }
            Self::Wgpu(gpu) => pollster::block_on(wgpu::Executor::new(gpu, poison, time_kernels))
                .map(GpuExecutor::Wgpu),
        }
    }
}

pub enum GpuExecutor {
    Cuda(Box<cuda::Executor>),
    Wgpu(wgpu::Executor),
}

impl GpuExecutor {
    /// Each output's samples, complete, and the kernels' time if that was asked for.
    pub fn run(
        &mut self,
        plan: &Plan,
        cpu: &cpu::Executor,
        threads: &ThreadPool,
    ) -> Result<(Vec<Vec<Tensor>>, Option<Duration>)> {
        match self {
            Self::Cuda(executor) => executor.run(plan, cpu, threads),
            Self::Wgpu(executor) => {
                pollster::block_on(executor.run(plan, wgpu::Host { cpu, threads }))
            }
        }
    }

    /// The memory that one batch's files are best read into, if not the ordinary kind.
    pub fn lender(&self) -> Option<Box<dyn Lender>> {
        match self {
            Self::Cuda(executor) => Some(executor.lender()),
            Self::Wgpu(_) => None,
        }
    }

    /// After a failure: whether the device was lost and has been replaced.
    pub fn recover(&mut self) -> Result<bool> {
        match self {
            Self::Cuda(_) => Ok(false),
            Self::Wgpu(executor) => pollster::block_on(executor.recover()).map_err(|error| {
                Error::failed(format!("the GPU was lost, and cannot be opened again: {error}"))
            }),
        }
    }
}
