//! Opening a GPU, and the order in which the back ends are tried.

use super::{Backend, Options};
use pasteup_compiler::plan::CompiledGraph;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::executor::{Executor, Kernels};
use pasteup_ir::parallel::Threads;
use pasteup_ir::primitive::Processor;
use std::sync::Arc;

const IN_BROWSER: bool = cfg!(target_arch = "wasm32");

#[derive(Clone)]
pub enum Gpu {
    #[cfg(not(target_arch = "wasm32"))]
    Cuda(Arc<pasteup_cuda::Gpu>, Kernels),
    Wgpu(Arc<pasteup_wgpu::Gpu>),
}

impl Gpu {
    /// The one that the options name, or with `auto` the fastest on which the compiled graph's kernels run.
    /// `None` is the CPU. Where `auto` doesn't give CUDA on a desktop, a note says why.
    pub async fn open(
        options: &Options,
        compiled: &CompiledGraph,
    ) -> Result<(Option<Self>, Option<String>)> {
        let (name, gpu) = match options.backend {
            Backend::Cpu => return Ok((None, None)),
            Backend::Auto if !compiled.uses_gpu() => return Ok((None, None)),
            Backend::Auto => return Ok(Self::best(options, compiled).await),
            Backend::Cuda => ("CUDA", Self::cuda(options.cuda_ordinal, options.kernels)),
            Backend::Wgpu => match &options.wgpu {
                Some(gpu) => ("wgpu", Ok(Self::Wgpu(gpu.clone()))),
                None => ("wgpu", pasteup_wgpu::Gpu::shared(true).await.map(Self::Wgpu)),
            },
        };
        gpu.map(|gpu| (Some(gpu), None)).map_err(|error| {
            Error::failed(format!(
                "{name} doesn't work here: {error}. Choose the back end `cpu` or `auto` to run without it"
            ))
        })
    }

    #[cfg(not(target_arch = "wasm32"))]
    fn cuda(ordinal: u16, kernels: Kernels) -> Result<Self> {
        pasteup_cuda::Gpu::open_numbered(ordinal).map(|gpu| Self::Cuda(gpu, kernels))
    }

    #[cfg(target_arch = "wasm32")]
    fn cuda(_: u16, _: Kernels) -> Result<Self> {
        Err(Error::failed("a browser has no CUDA"))
    }

    async fn best(options: &Options, compiled: &CompiledGraph) -> (Option<Self>, Option<String>) {
        let (fastest, note) = Self::fastest(options).await;
        if compiled.needs_wgpu(fastest.as_ref().map_or(Processor::Cpu, Self::processor))
            && let Ok(gpu) = pasteup_wgpu::Gpu::shared(true).await
        {
            let note = format!("running on {} through wgpu, for the graph's WGSL", gpu.name());
            return (Some(Self::Wgpu(gpu)), Some(note));
        }
        (fastest, note.filter(|_| !IN_BROWSER))
    }

    /// CUDA, or else wgpu on a real GPU. A browser's CPU back end has one thread, so there any will do.
    async fn fastest(options: &Options) -> (Option<Self>, Option<String>) {
        let no_cuda = match Self::cuda(options.cuda_ordinal, options.kernels) {
            Ok(gpu) => return (Some(gpu), None),
            Err(error) => error,
        };
        match pasteup_wgpu::Gpu::shared(IN_BROWSER).await {
            Ok(gpu) => {
                let note = format!("running on {} through wgpu, as {no_cuda}", gpu.name());
                (Some(Self::Wgpu(gpu)), Some(note))
            }
            Err(no_wgpu) => (None, Some(format!("running on the CPU, as {no_cuda}; {no_wgpu}"))),
        }
    }

    pub fn processor(&self) -> Processor {
        match self {
            #[cfg(not(target_arch = "wasm32"))]
            Self::Cuda(gpu, _) => Processor::Cuda(gpu.ordinal()),
            Self::Wgpu(_) => Processor::Wgpu,
        }
    }

    /// The device's free memory, if its API tells.
    pub fn free_bytes(&self) -> Option<u64> {
        match self {
            #[cfg(not(target_arch = "wasm32"))]
            Self::Cuda(gpu, _) => gpu.free_bytes().ok(),
            Self::Wgpu(_) => None,
        }
    }

    pub async fn executor(&self, poison: bool, time_kernels: bool) -> Result<Box<dyn Executor>> {
        Ok(match self.clone() {
            #[cfg(not(target_arch = "wasm32"))]
            Self::Cuda(gpu, kernels) => Box::new(
                pasteup_cuda::Executor::new(gpu, poison, time_kernels)?.with_kernels(kernels),
            ),
            Self::Wgpu(gpu) => {
                Box::new(pasteup_wgpu::Executor::new(gpu, poison, time_kernels).await?)
            }
        })
    }

    /// Why `hw_decoder_load` has no effect on a CUDA device whose JPEG engines can't be used.
    pub fn jpeg_engines_error(&self) -> Option<Error> {
        match self {
            #[cfg(not(target_arch = "wasm32"))]
            Self::Cuda(gpu, _) => gpu.check_jpeg_engines().err(),
            Self::Wgpu(_) => None,
        }
    }
}

/// Opens a back end's device, and says what it is, or why it doesn't work.
pub async fn describe_device(backend: Backend) -> Result<String> {
    Ok(match backend {
        Backend::Auto => "The fastest that works".to_owned(),
        Backend::Cpu if IN_BROWSER => "One thread, with WebAssembly's SIMD".to_owned(),
        Backend::Cpu => {
            format!("{} threads, {}", Threads::default().count(), pasteup_cpu::simd_name())
        }
        Backend::Cuda => Gpu::cuda(0, Kernels::Ready).map(|_| "The first NVIDIA GPU".to_owned())?,
        Backend::Wgpu => {
            let gpu = pasteup_wgpu::Gpu::shared(true).await?;
            // A browser keeps the adapter's name to itself.
            match (IN_BROWSER, gpu.is_software()) {
                (true, false) => "The GPU that the browser offers".to_owned(),
                (true, true) => "A GPU in software, which is slower than the CPU".to_owned(),
                (false, false) => gpu.name(),
                (false, true) => {
                    format!("{}, which is software and slower than the CPU", gpu.name())
                }
            }
        }
    })
}
