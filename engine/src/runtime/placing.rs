//! Which back end a run takes, and where each of its nodes goes.

use super::gpu::Gpu;
use super::{Backend, Options};

use crate::error::Result;
use crate::graph::Graph;
use crate::plan::{self, Program};
use crate::primitive::{Device, Processor};

/// A checked graph with its nodes placed, before any data is touched.
pub(super) struct Placed {
    pub program: Program,
    pub gpu: Option<Gpu>,
    pub notes: Vec<String>,
}

pub(super) fn place(graph: &Graph, options: &Options, open_gpu: bool) -> Result<Placed> {
    let (checked, mut notes) = options.check(graph)?;
    let program = |on| options.program(checked.clone(), on);
    let cuda = Processor::Cuda(options.cuda_ordinal);
    let gpu = match options.backend {
        Backend::Cuda if !open_gpu => {
            return Ok(Placed { program: program(cuda), gpu: None, notes });
        }
        Backend::Wgpu if !open_gpu => {
            return Ok(Placed { program: program(Processor::Wgpu), gpu: None, notes });
        }
        Backend::Auto
            if let on_cuda = program(cuda)
                && on_cuda.uses_gpu() =>
        {
            let (gpu, note) = Gpu::best(options, &on_cuda);
            notes.extend(note);
            gpu
        }
        _ => Gpu::named(options)?,
    };
    let program = program(Gpu::processor(gpu.as_ref(), options));
    for (&index, node) in program.order().iter().zip(program.running()) {
        if program.device(index) == Device::Cpu
            && node.args.constant_choice("device") == Some("Gpu")
        {
            notes.push(format!("node {:?} asks for the GPU, but runs on the CPU", node.id));
        }
    }
    Ok(Placed { program, gpu, notes })
}

/// Where each node of a run would go, and the notes that the run would give. It reads no data, and
/// with [`Backend::Cuda`] or [`Backend::Wgpu`] it needs no GPU.
pub fn explain(graph: &Graph, options: &Options) -> Result<(String, Vec<String>)> {
    let placed = place(graph, options, false)?;
    let backend = placed.gpu.as_ref().map_or(options.backend, Gpu::backend);
    Ok((plan::explain(&placed.program, options.fuse, backend == Backend::Cuda), placed.notes))
}
