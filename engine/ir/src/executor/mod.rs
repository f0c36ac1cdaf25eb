//! The interface of a back end, which runs plans and knows nothing of operators.

mod packing;
mod results;

pub use packing::{lay_out, pack, packed_in, split_block, waves};
pub use results::Results;

use crate::error::{Error, Result};
use crate::file::StagingAllocator;
use crate::parallel::{Pending, Threads};
use crate::plan::Plan;
use crate::primitive::{JobId, Processor};
use crate::tensor::Tensor;
use std::time::Duration;

/// Runs plans on one device, one at a time. It is asynchronous because WebGPU is.
pub trait Executor: Send {
    fn processor(&self) -> Processor;

    /// Runs a plan, and waits until its outputs are complete. With `gathers`, which only CUDA is
    /// given, each output's samples are left contiguous on the GPU, whichever device the plan
    /// names.
    fn run<'a>(
        &'a mut self,
        plan: &'a Plan,
        host: Host<'a>,
        gathers: bool,
    ) -> Pending<'a, Result<Executed>>;

    /// Copies samples into device memory and waits. `None` if other libraries can't access that
    /// memory.
    fn copies(&mut self, _samples: &[Tensor]) -> Option<Result<Vec<Tensor>>> {
        None
    }

    /// An allocator to read one batch's files into, such as pinned memory. `None` for the heap.
    fn staging_allocator(&self) -> Option<Box<dyn StagingAllocator>> {
        None
    }

    /// Called after a failure. Returns whether the device was lost and has been reopened.
    fn recover(&mut self) -> Pending<'_, Result<bool>> {
        Box::pin(async { Ok(false) })
    }
}

/// Which of CUDA's kernels run. The bytes are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kernels {
    /// A specialised one once it is compiled, and a general one until then.
    #[default]
    Ready,
    /// Waits for the compiler.
    Specialised,
    /// Wherever one can do the job.
    General,
}

/// What running a plan gives.
#[derive(Default)]
pub struct Executed {
    /// Each output's samples.
    pub outputs: Vec<Vec<Tensor>>,
    /// How long the kernels ran, if timing was requested and is supported.
    pub kernel_time: Option<Duration>,
    /// How many jobs that were placed on the GPU ran on the CPU. Decoding is not counted, as most
    /// file formats have no GPU decoder.
    pub fallbacks: usize,
}

/// The CPU back end as the GPU back ends see it, for the jobs that stay on the host.
pub trait CpuJobs: Sync {
    /// Frees pooled memory that recent batches didn't use.
    fn start_batch(&self);

    /// Runs `jobs`, which come in the plan's order. Their other inputs are in `results` already.
    fn run_jobs(&self, plan: &Plan, jobs: &[JobId], results: &mut Results) -> Result<()>;
}

/// The CPU back end and thread pool, for the jobs that stay on the host.
#[derive(Clone, Copy)]
pub struct Host<'a> {
    pub cpu: &'a dyn CpuJobs,
    pub threads: &'a Threads,
}

impl Host<'_> {
    /// Runs jobs on the host's threads. Gives how many of them count as [`Executed::fallbacks`].
    pub fn run_jobs(self, plan: &Plan, jobs: &[JobId], results: &mut Results) -> Result<usize> {
        self.threads.install(|| self.cpu.run_jobs(plan, jobs, results))?;
        Ok(jobs.iter().filter(|&&job| plan.jobs[job].needs_a_gpu_kernel()).count())
    }
}

/// What poisoned memory is filled with.
pub const POISON: u8 = 0xcd;

pub fn missing_input() -> Error {
    Error::fault("a job ran before its input was ready")
}
