//! A lane takes one batch at a time from files to tensors. Several lanes overlap their phases.

use super::{Batch, Sample};
use crate::backend::{cpu, cuda};
use crate::error::Result;
use crate::io::Disk;
use crate::plan::{BatchSpec, Epoch, Plan, Program};
use std::sync::Arc;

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
    pub cuda: Option<cuda::Executor>,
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
        let shared = &*self.shared;
        let plan = shared.threads.install(|| shared.plan(spec))?;
        let (outputs, kernel_time) = match &mut self.cuda {
            Some(cuda) => cuda.run(&plan, &shared.cpu, &shared.threads)?,
            None => (shared.threads.install(|| shared.cpu.run(&plan))?, None),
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
    fn plan(&self, spec: &BatchSpec) -> Result<Plan> {
        let files = pollster::block_on(self.program.read_files(&self.storage, spec))?;
        let mut plan = self.program.plan(spec, &files)?;
        plan.prune();
        if self.fuse {
            plan.push_crops_into_decoders();
        }
        Ok(plan)
    }
}
