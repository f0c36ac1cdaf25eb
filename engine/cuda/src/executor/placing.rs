//! Where results go. An output's samples are written straight to their places in one block, whichever
//! launch makes them, so that gathering them takes no copy.

use super::Run;
use crate::driver::DeviceBlock;
use pasteup_ir::error::Result;
use pasteup_ir::executor::pack;
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::JobId;
use pasteup_ir::tensor::{Memory, Tensor};
use std::ops::Deref;
use std::sync::Arc;

/// A block of the pool, or a region of the arena.
pub(super) trait DeviceRegion: Memory + Deref<Target = DeviceBlock> {}

impl<T: Memory + Deref<Target = DeviceBlock>> DeviceRegion for T {}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Arena,
    /// With the others of its launch.
    Pool,
    InOutput {
        output: usize,
        offset: usize,
    },
}

pub(super) struct Places {
    of_job: Vec<Place>,
    /// Each output's size, and its block once a sample needs that.
    blocks: Vec<(usize, Option<Arc<dyn DeviceRegion>>)>,
}

impl Places {
    pub(super) fn new(plan: &Plan, gathers: bool) -> Self {
        let (mut of_job, mut blocks) = (vec![Place::Arena; plan.jobs.len()], Vec::new());
        for (output, jobs) in plan.outputs.iter().map(|output| &output.jobs).enumerate() {
            let (offsets, len) = pack(jobs.iter().map(|&job| &plan.jobs[job].output));
            // A preview's output has many nodes' results, of which its cache may keep a few.
            let is_one =
                gathers || jobs.is_sorted_by(|&a, &b| plan.jobs[a].node == plan.jobs[b].node);
            for (&job, offset) in jobs.iter().zip(offsets) {
                if of_job[job] == Place::Arena {
                    of_job[job] =
                        if is_one { Place::InOutput { output, offset } } else { Place::Pool };
                }
            }
            blocks.push((len, None));
        }
        Self { of_job, blocks }
    }
}

impl Run<'_> {
    /// A tensor for each job's result.
    pub(super) fn allocate(&mut self, jobs: &[JobId]) -> Result<Vec<Tensor>> {
        let is_loose = |&job: &JobId| !matches!(self.places.of_job[job], Place::InOutput { .. });
        let loose: Vec<JobId> = jobs.iter().copied().filter(is_loose).collect();
        let (together, offsets, _) = self.allocate_together(&loose)?;
        let mut offsets = offsets.into_iter();
        let tensor = |&job: &JobId| {
            let (memory, offset) = match self.places.of_job[job] {
                Place::InOutput { output, offset } => (self.block_of(output)?, offset),
                Place::Arena | Place::Pool => (together.clone(), offsets.next().unwrap_or(0)),
            };
            Ok(Tensor::new(self.plan.jobs[job].output.clone(), memory, offset))
        };
        jobs.iter().map(tensor).collect()
    }

    /// One block for the jobs' results, with their offsets and their total bytes.
    pub(super) fn allocate_together(
        &mut self,
        jobs: &[JobId],
    ) -> Result<(Arc<dyn DeviceRegion>, Vec<usize>, usize)> {
        let (offsets, len) = pack(jobs.iter().map(|&job| &self.plan.jobs[job].output));
        let memory: Arc<dyn DeviceRegion> =
            if jobs.iter().all(|&job| self.places.of_job[job] == Place::Arena) {
                Arc::new(self.executor.take(len)?)
            } else {
                Arc::new(self.executor.take_lasting(len, true)?)
            };
        Ok((memory, offsets, len))
    }

    fn block_of(&mut self, output: usize) -> Result<Arc<dyn DeviceRegion>> {
        Ok(match &mut self.places.blocks[output] {
            (_, Some(block)) => block.clone(),
            (len, none) => {
                let size = |&job: &JobId| self.plan.jobs[job].output.byte_len();
                let is_ragged =
                    !self.plan.outputs[output].jobs.is_sorted_by(|a, b| size(a) == size(b));
                none.insert(Arc::new(self.executor.take_lasting(*len, is_ragged)?)).clone()
            }
        })
    }
}
