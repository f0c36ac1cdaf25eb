//! How many lanes a pipeline has, and what they are made of.

use super::Options;
use super::gpu::Gpu;
use super::lane::{Lane, Shared};
use crate::error::Result;
use crate::io::Dataset;
use std::sync::Arc;

/// On the CPU, a second lane fills the threads while the first one's batch tails off. A GPU's
/// decoder, copy engines and cores each want a batch of their own, while the next is read.
const CPU_LANES: usize = 2;
const CUDA_LANES: usize = 4;
const WGPU_LANES: usize = 3;
/// More lanes serve small batches, until this many samples are under way. They also serve graphs with
/// nothing to decode, where planning sets the pace.
const SAMPLES_UNDER_WAY: usize = 512;
const MOST_CUDA_LANES: usize = 8;
/// Fewer lanes serve large files, whose batches take gigabytes and keep a GPU busy on their own.
const FILE_BYTES_UNDER_WAY: u64 = 256 << 20;
const FEWEST_LANES: usize = 2;

pub struct LaneMaker {
    pub shared: Arc<Shared>,
    pub count: usize,
    gpu: Option<Gpu>,
    poison: bool,
    time_kernels: bool,
}

impl LaneMaker {
    pub fn new(shared: Arc<Shared>, gpu: Option<Gpu>, options: &Options) -> Self {
        let Options { poison, time_kernels, .. } = *options;
        let count = match gpu {
            Some(_) if time_kernels => 1,
            _ if shared.program.has_source() => 1,
            Some(Gpu::Wgpu(_)) => WGPU_LANES,
            Some(Gpu::Cuda(_)) => cuda_lanes(&shared),
            None => CPU_LANES,
        };
        Self { shared, count, gpu, poison, time_kernels }
    }

    pub fn make(&self) -> Result<Lane> {
        let gpu = self.gpu.as_ref().map(|gpu| gpu.executor(self.poison, self.time_kernels));
        Ok(Lane { shared: self.shared.clone(), gpu: gpu.transpose()?, ahead: None })
    }
}

fn cuda_lanes(shared: &Shared) -> usize {
    let batch_size = shared.epoch.batch_size;
    let decodes = shared.program.running().any(|node| node.args.get("hw_decoder_load").is_some());
    let useful = if decodes { SAMPLES_UNDER_WAY / batch_size } else { MOST_CUDA_LANES };
    let lanes = useful.min(shared.threads.current_num_threads()).clamp(CUDA_LANES, MOST_CUDA_LANES);
    let sample_bytes: u64 = shared.program.datasets().map(usual_file_bytes).sum();
    let affordable = FILE_BYTES_UNDER_WAY / sample_bytes.saturating_mul(batch_size as u64).max(1);
    lanes.min(affordable as usize).max(FEWEST_LANES)
}

/// The mean of a few files from all over the data set. One that is not on a disk counts as empty.
fn usual_file_bytes(dataset: &Dataset) -> u64 {
    let few = dataset.entries.iter().step_by(dataset.entries.len().div_ceil(16).max(1));
    let count = few.len().max(1) as u64;
    let sizes = few.filter_map(|entry| match &entry.member {
        Some(member) => Some(member.len),
        None => dataset.root.join(&entry.path).metadata().ok().map(|metadata| metadata.len()),
    });
    sizes.map(|size| size / count).sum()
}
