//! A lane takes one batch at a time from files to tensors. Several lanes overlap their phases.

use super::gpu::GpuExecutor;
use super::{Batch, Sample};
use crate::backend::cpu;
use crate::error::Result;
use crate::io::Disk;
use crate::plan::{BatchSpec, Epoch, Plan, Planner, Program, Stage};
use std::sync::Arc;

/// How often a batch is begun again on a new device. One that always loses it must fail.
const MOST_RECOVERIES: usize = 3;

/// What all lanes of a pipeline share.
pub struct Shared {
    pub program: Program,
    pub storage: Disk,
    pub epoch: Epoch,
    pub names: Arc<[String]>,
    pub fuse: bool,
    /// All computing on the host happens here. Lanes' own threads only wait and talk to the GPU.
    pub threads: rayon::ThreadPool,
    pub cpu: cpu::Executor,
}

pub struct Lane {
    pub shared: Arc<Shared>,
    pub gpu: Option<GpuExecutor>,
}

impl Lane {
    /// The run's batch of this number.
    pub fn batch(&mut self, number: u64) -> Result<Batch> {
        let epoch = self.shared.epoch;
        let mut spec = epoch.batch((number / epoch.batches()) as u32, number % epoch.batches());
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

    fn attempt(&mut self, spec: &BatchSpec) -> Result<Batch> {
        for _ in 0..MOST_RECOVERIES {
            let outcome = self.make(spec);
            if outcome.is_ok() || !self.gpu.as_mut().map_or(Ok(false), GpuExecutor::recover)? {
                return outcome;
            }
        }
        self.make(spec)
    }

    fn make(&mut self, spec: &BatchSpec) -> Result<Batch> {
        let shared = &*self.shared;
        let (mut files, mut kernel_time) = (None, None);
        let kept = &mut files;
        let (mut planner, mut stage) = shared.threads.install(move || -> Result<_> {
            let files = pollster::block_on(shared.program.read_files(&shared.storage, spec))?;
            let mut planner = Planner::new(&shared.program, spec, kept.insert(files)).in_parallel();
            let stage = shared.next_stage(&mut planner)?;
            Ok((planner, stage))
        })?;
        let (plan, outputs) = loop {
            let (plan, is_last) = stage;
            let (outputs, time) = match &mut self.gpu {
                Some(gpu) => gpu.run(&plan, &shared.cpu, &shared.threads)?,
                None => (shared.threads.install(|| shared.cpu.run(&plan))?, None),
            };
            kernel_time = time.map(|time| time + kernel_time.unwrap_or_default());
            if is_last {
                break (plan, outputs);
            }
            planner.supply(outputs);
            stage = shared.threads.install(|| shared.next_stage(&mut planner))?;
        };
        let sample = |slot| Sample {
            source: shared.program.source(spec.epoch, slot),
            padding: slot.padding,
        };
        let samples = spec.slots.iter().map(sample).collect();
        Ok(Batch {
            epoch: spec.epoch,
            index: spec.index,
            samples,
            names: shared.names.clone(),
            outputs,
            notes: plan.outputs.into_iter().map(|output| output.notes).collect(),
            kernel_time,
        })
    }
}

impl Shared {
    /// The next plan to run, and whether it is the batch's last.
    fn next_stage(&self, planner: &mut Planner<'_>) -> Result<(Plan, bool)> {
        let (mut plan, is_last) = match planner.advance()? {
            Stage::Early(plan) => (plan, false),
            Stage::Last(plan) => (plan, true),
        };
        plan.prune();
        if self.fuse {
            plan.push_crops_into_decoders();
            plan.fuse(|_, _| {});
        }
        Ok((plan, is_last))
    }
}
