//! Which back end a run takes, and where each of its nodes goes.

use super::gpu::Gpu;
use super::{Backend, Options};

use pasteup_compiler::graph::Graph;
use pasteup_compiler::plan::{self, CompiledGraph};
use pasteup_ir::error::Result;
use pasteup_ir::primitive::{Device, Processor};

/// A checked graph with its nodes placed, before any data is touched.
pub(super) struct Placed {
    pub compiled: CompiledGraph,
    pub gpu: Option<Gpu>,
    pub notes: Vec<String>,
}

/// Checks a graph and places its nodes. Without `opens_gpu`, a GPU back end that the options name
/// is assumed to work, and not opened.
pub(super) async fn place(graph: &Graph, options: &Options, opens_gpu: bool) -> Result<Placed> {
    let (checked, mut notes) = options.check(graph)?;
    let compiled = |on| options.compiled(checked.clone(), on);
    let on_cuda = compiled(Processor::Cuda(options.cuda_ordinal));
    let gpu = match options.backend {
        Backend::Cuda if !opens_gpu => return Ok(Placed { compiled: on_cuda, gpu: None, notes }),
        Backend::Wgpu if !opens_gpu => {
            return Ok(Placed { compiled: compiled(Processor::Wgpu), gpu: None, notes });
        }
        Backend::Auto | Backend::Cpu | Backend::Cuda | Backend::Wgpu => {
            let (gpu, note) = Gpu::open(options, &on_cuda).await?;
            notes.extend(note);
            gpu
        }
    };
    let compiled = compiled(gpu.as_ref().map_or(Processor::Cpu, Gpu::processor));
    for (&index, node) in compiled.order().iter().zip(compiled.running()) {
        if compiled.device(index) == Device::Cpu
            && node.args.constant_choice("device") == Some("Gpu")
        {
            notes.push(format!("node {:?} asks for the GPU, but runs on the CPU", node.id));
        }
    }
    Ok(Placed { compiled, gpu, notes })
}

/// Where each node of a run would go, and the notes that the run would give. It reads no data, and
/// with [`Backend::Cuda`] or [`Backend::Wgpu`] it needs no GPU.
pub fn explain(graph: &Graph, options: &Options) -> Result<(String, Vec<String>)> {
    let placed = pollster::block_on(place(graph, options, false))?;
    let backend = placed.gpu.as_ref().map_or(options.backend, |gpu| gpu.processor().into());
    Ok((plan::explain(&placed.compiled, options.fuse, backend == Backend::Cuda), placed.notes))
}
