//! A lane takes one batch at a time from files to tensors. Several lanes overlap their phases.

use super::gpu::GpuExecutor;
use super::{Batch, Handover, OnError};
use crate::backend::cpu;
use crate::error::Result;
use crate::io::{Disk, Lender, Loaded};
use crate::plan::{BatchSpec, Epoch, Failures, Plan, Planner, Position, Program, Stage};
use crate::tensor::Tensor;
use std::ops::Range;
use std::sync::Arc;

/// How often a batch is begun again on a new device. One that always loses it must fail.
const MOST_RECOVERIES: usize = 3;

/// What all lanes of a pipeline share.
pub struct Shared {
    pub program: Program,
    pub storage: Disk,
    pub epoch: Epoch,
    pub fuse: bool,
    pub on_error: OnError,
    pub handover: Option<Handover>,
    /// All computing on the host happens here. Lanes' own threads only wait and talk to the GPU.
    pub threads: rayon::ThreadPool,
    pub cpu: cpu::Executor,
}

pub struct Lane {
    pub shared: Arc<Shared>,
    pub gpu: Option<GpuExecutor>,
    /// The plan of the lane's next batch, if that was made during the last.
    pub ahead: Option<Plan>,
}

impl Lane {
    /// Makes a batch, and plans the lane's `next` while the GPU works. That needs none of its memory.
    pub fn batch_before(&mut self, at: Position, next: Option<Position>) -> Result<Batch> {
        let (shared, mut ahead) = (self.shared.clone(), None);
        let Some(next) = next.filter(|_| self.gpu.is_some() && shared.program.has_one_stage())
        else {
            return self.batch(at);
        };
        let lender = self.lender();
        let batch = shared.threads.in_place_scope(|scope| {
            // A failure comes again, and is reported, when that batch's turn comes.
            scope.spawn(|_| {
                let first = shared
                    .start(&shared.epoch.batch_at(next), lender, &mut None)
                    .map(|(_, stage)| stage);
                ahead = first.ok().and_then(|(plan, is_last)| is_last.then_some(plan));
            });
            self.batch(at)
        });
        self.ahead = ahead;
        batch
    }

    /// The batch that starts here. If it is handed to a framework, no two outputs share memory.
    pub fn batch(&mut self, at: Position) -> Result<Batch> {
        let mut batch = self.batch_or_first_error(self.shared.epoch.batch_at(at))?;
        if self.shared.handover.is_some() {
            self.unshare(&mut batch.outputs)?;
        }
        Ok(batch)
    }

    /// Copies each output that overlaps an earlier one, as when a node has left every sample alone.
    fn unshare(&mut self, outputs: &mut [Vec<Tensor>]) -> Result<()> {
        let mut taken: Vec<Range<u64>> = Vec::new();
        for samples in outputs {
            let own = addresses(samples);
            if taken.iter().all(|other| own.start.max(other.start) >= own.end.min(other.end)) {
                taken.push(own);
                continue;
            }
            *samples = match &mut self.gpu {
                Some(GpuExecutor::Cuda(gpu)) if self.shared.handover == Some(Handover::Cuda) => {
                    gpu.copies(samples)?
                }
                _ => self.shared.cpu.copies(samples)?,
            };
        }
        Ok(())
    }

    fn batch_or_first_error(&mut self, mut spec: BatchSpec) -> Result<Batch> {
        if self.shared.on_error == OnError::Skip {
            return self.skipping(spec);
        }
        let mut error = match self.attempt(&spec) {
            Ok(batch) => return Ok(batch),
            Err(error) => error,
        };
        // A later sample can fail in an earlier phase. The user is told of the first in reading order.
        while let Some(slot) = error.slot().filter(|slot| (1..spec.slots.len()).contains(slot)) {
            spec.slots.truncate(slot);
            match self.attempt(&spec) {
                Err(earlier) if earlier.slot().is_some() => error = earlier,
                _ => break,
            }
        }
        Err(error)
    }

    fn lender(&self) -> Option<Box<dyn Lender>> {
        self.gpu.as_ref().and_then(GpuExecutor::lender)
    }

    pub(super) fn attempt(&mut self, spec: &BatchSpec) -> Result<Batch> {
        for _ in 0..MOST_RECOVERIES {
            let outcome = self.make(spec);
            if outcome.is_ok() || !self.gpu.as_mut().map_or(Ok(false), GpuExecutor::recover)? {
                return outcome;
            }
        }
        self.make(spec)
    }

    /// Outputs that are complete, where and as the options hand them over.
    pub fn gathered(&mut self, outputs: Vec<Vec<Tensor>>) -> Result<Vec<Vec<Tensor>>> {
        let shared = &*self.shared;
        let gather = |samples: Vec<Tensor>| match (shared.handover, &mut self.gpu) {
            (None, _) => Ok(samples),
            (Some(Handover::Cuda), Some(GpuExecutor::Cuda(gpu))) => gpu.copies(&samples),
            (Some(_), _) => shared.cpu.gather(samples),
        };
        outputs.into_iter().map(gather).collect()
    }

    fn make(&mut self, spec: &BatchSpec) -> Result<Batch> {
        let shared = &*self.shared.clone();
        let (mut files, mut kernel_time) = (None, None);
        let (mut planner, mut stage) = match self.ahead.take() {
            Some(plan) => (None, (plan, true)),
            None => {
                let (kept, lender) = (&mut files, self.lender());
                let (planner, stage) =
                    shared.threads.install(move || shared.start(spec, lender, kept))?;
                (Some(planner), stage)
            }
        };
        let is_on_cuda = matches!(self.gpu, Some(GpuExecutor::Cuda(_)));
        let hands_over_cuda = is_on_cuda && shared.handover == Some(Handover::Cuda);
        let (plan, outputs) = loop {
            let (mut plan, is_last) = stage;
            // A failed job's result must reach no function, argument or other slot.
            if is_last && shared.on_error == OnError::Skip && !shared.program.mixes_samples() {
                plan.failures = Failures::tolerated();
            }
            let (outputs, time) = match &mut self.gpu {
                Some(GpuExecutor::Cuda(gpu)) => {
                    gpu.run_then(&plan, &shared.cpu, &shared.threads, is_last && hands_over_cuda)?
                }
                Some(gpu) => gpu.run(&plan, &shared.cpu, &shared.threads)?,
                None => (shared.threads.install(|| shared.cpu.run(&plan))?, None),
            };
            kernel_time = time.map(|time| time + kernel_time.unwrap_or_default());
            let Some(planner) = planner.as_mut().filter(|_| !is_last) else {
                break (plan, outputs);
            };
            planner.supply(outputs);
            stage = shared.threads.install(|| shared.next_stage(planner))?;
        };
        let outputs = if hands_over_cuda { outputs } else { self.gathered(outputs)? };
        Ok(Batch { kernel_time, ..Batch::new(&shared.program, spec, plan, outputs) })
    }
}

/// The memory of samples that lie end to end, on the host or on CUDA.
fn addresses(samples: &[Tensor]) -> Range<u64> {
    let on_host = |tensor: &Tensor| Some(tensor.host_bytes()?.as_ptr().addr() as u64);
    let mut filled = samples.iter().filter(|sample| sample.info().byte_len() > 0);
    let start = filled.next().and_then(|first| first.cuda_address().or_else(|| on_host(first)));
    let len: usize = samples.iter().map(|sample| sample.info().byte_len()).sum();
    start.map_or(0..0, |start| start..start + len as u64)
}

impl Shared {
    /// Reads a batch's files, and plans its first stage.
    fn start<'a>(
        &'a self,
        spec: &'a BatchSpec,
        lender: Option<Box<dyn Lender>>,
        files: &'a mut Option<Vec<Loaded>>,
    ) -> Result<(Planner<'a>, (Plan, bool))> {
        let storage = self.storage.lent_by(lender.as_deref());
        let files = files.insert(pollster::block_on(self.program.read_files(&storage, spec))?);
        let mut planner = Planner::new(&self.program, spec, files).in_parallel();
        let stage = self.next_stage(&mut planner)?;
        Ok((planner, stage))
    }

    /// The next plan to run, and whether it is the batch's last.
    fn next_stage(&self, planner: &mut Planner<'_>) -> Result<(Plan, bool)> {
        let (plan, is_last) = match planner.advance()? {
            Stage::Early(plan) => (plan, false),
            Stage::Last(plan) => (plan, true),
        };
        Ok((plan.optimised(self.fuse), is_last))
    }
}
