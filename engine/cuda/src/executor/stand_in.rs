//! Runs jobs on the general kernels while their own kernel compiles. Jobs that are fused run one by one,
//! which changes no byte.

use super::{Executor, Run, address};
use crate::launch::Variant;
use indexmap::IndexMap;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::executor::{Kernels, pack};
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::JobId;

/// About so much is stored at a time of what fusion would not store at all.
const UNFUSED_BYTES: usize = 16 << 20;

/// The job that is fused into this one, if any.
fn head(plan: &Plan, job: JobId) -> Option<JobId> {
    plan.jobs[job].work.inputs().first().copied().filter(|&first| plan.jobs[first].is_fused)
}

impl Executor {
    pub(super) fn uses_stand_in(&self, kernel: Variant) -> bool {
        match self.kernels {
            Kernels::Ready => self.gpu.modules.is_pending(kernel),
            Kernels::Specialised => false,
            Kernels::General => kernel.has_stand_in(),
        }
    }
}

impl Run<'_> {
    /// Each job's result goes to its address in `targets`.
    pub(super) fn queue_stand_ins(&mut self, jobs: &[JobId], targets: &[u64]) -> Result<()> {
        let (plan, mut first, mut bytes) = (self.plan, 0, 0);
        for (at, &job) in jobs.iter().enumerate() {
            let heads = std::iter::successors(head(plan, job), |&job| head(plan, job));
            bytes += heads.map(|job| plan.jobs[job].output.byte_len()).sum::<usize>();
            if bytes >= UNFUSED_BYTES || at + 1 == jobs.len() {
                self.queue_unfused(&jobs[first..=at], &targets[first..=at])?;
                (first, bytes) = (at + 1, 0);
            }
        }
        Ok(())
    }

    fn queue_unfused(&mut self, jobs: &[JobId], targets: &[u64]) -> Result<()> {
        let plan = self.plan;
        let mut heads: Vec<JobId> = jobs.iter().filter_map(|&job| head(plan, job)).collect();
        heads.sort_unstable();
        let (offsets, len) = pack(heads.iter().map(|&job| &plan.jobs[job].output));
        let (mut stored, mut _memory) = (Vec::new(), None);
        if !heads.is_empty() {
            let memory = _memory.insert(self.executor.take(len)?);
            stored.extend(offsets.iter().map(|&offset| memory.address() + offset as u64));
            self.queue_unfused(&heads, &stored)?;
        }

        let mut launches = IndexMap::<Variant, Vec<(JobId, u64)>>::new();
        for (&job, &target) in jobs.iter().zip(targets) {
            let kernel = Variant::general(plan, &plan.jobs[job]);
            let kernel = kernel.ok_or_else(|| Error::fault("a job has no general kernel"))?;
            launches.entry(kernel).or_default().push((job, target));
        }
        for (kernel, jobs) in launches {
            self.executor.table.start(kernel.kernel);
            let input = |id| match heads.binary_search(&id) {
                Ok(at) => Ok(stored[at]),
                Err(_) => address(self.results.get(id)?),
            };
            for (job, target) in jobs {
                self.executor.table.add(plan, &plan.jobs[job], target, input)?;
            }
            self.executor.launch(kernel)?;
        }
        Ok(())
    }
}
