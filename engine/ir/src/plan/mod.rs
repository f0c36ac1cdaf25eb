//! The jobs of one batch, and the passes that make them cheaper.

mod failures;
mod fuse;
mod optimise;

pub use failures::Failures;

use crate::annotation::Annotations;
use crate::error::Error;
use crate::primitive::{Device, Job, JobId, Primitive};
use std::collections::BTreeMap;
use std::sync::Arc;

/// All the work of one batch.
#[derive(Clone, Debug)]
pub struct Plan {
    /// In topological order, grouped by node.
    pub jobs: Vec<Job>,
    pub outputs: Vec<Output>,
    /// The nodes' ids, for messages.
    pub node_ids: Arc<[String]>,
    pub failures: Failures,
}

#[derive(Clone, Debug)]
pub struct Output {
    /// The device that the samples are delivered on.
    pub device: Device,
    /// One for each sample.
    pub jobs: Vec<JobId>,
    /// One for each sample, if the run collects annotations. Their job ids are from before pruning.
    pub annotations: Vec<Option<Arc<Annotations>>>,
}

impl Output {
    /// Outputs for the given jobs, in order: one for each run of jobs with the same device.
    pub fn by_device(jobs: &[(Device, JobId)]) -> Vec<Self> {
        let output = |alike: &[(Device, JobId)]| Self {
            device: alike[0].0,
            jobs: alike.iter().map(|&(_, job)| job).collect(),
            annotations: Vec::new(),
        };
        jobs.chunk_by(|a, b| a.0 == b.0).map(output).collect()
    }
}

impl Plan {
    pub fn new(jobs: Vec<Job>, outputs: Vec<Output>, node_ids: Arc<[String]>) -> Self {
        Self { jobs, outputs, node_ids, failures: Failures::default() }
    }

    /// Builds a plan of only the jobs that `outputs` need, without visiting the others. `job` looks
    /// one up by its id, and ids ascend in running order.
    pub fn extract(
        mut outputs: Vec<Output>,
        node_ids: Arc<[String]>,
        job: impl Fn(JobId) -> Job,
    ) -> Self {
        let mut pending: Vec<JobId> = outputs.iter().flat_map(|out| &out.jobs).copied().collect();
        let mut reached = BTreeMap::<JobId, Job>::new();
        while let Some(id) = pending.pop() {
            reached.entry(id).or_insert_with(|| {
                let job = job(id);
                pending.extend(job.work.inputs());
                job
            });
        }
        let (ids, mut jobs): (Vec<JobId>, Vec<Job>) = reached.into_iter().unzip();
        let inputs = jobs.iter_mut().flat_map(|job| job.work.inputs_mut());
        for job in inputs.chain(outputs.iter_mut().flat_map(|output| &mut output.jobs)) {
            *job = ids.partition_point(|id| id < job);
        }
        Self::new(jobs, outputs, node_ids)
    }

    /// How many times each job's result is taken, by another job or as an output.
    pub fn uses(&self) -> Vec<u32> {
        let mut uses = vec![0; self.jobs.len()];
        let inputs = self.jobs.iter().flat_map(|job| job.work.inputs());
        for &job in inputs.chain(self.outputs.iter().flat_map(|output| &output.jobs)) {
            uses[job] += 1;
        }
        uses
    }

    /// The jobs that a back end runs. Those that are fused run as part of their readers.
    pub fn pending(&self) -> Vec<JobId> {
        let runs = |job: &Job| !job.is_fused && !matches!(job.work, Primitive::Constant(_));
        (0..self.jobs.len()).filter(|&job| runs(&self.jobs[job])).collect()
    }

    /// Whether the plan has user-written kernels, which have no CPU fallback.
    pub fn has_kernels(&self) -> bool {
        self.jobs.iter().any(|job| matches!(job.work, Primitive::Kernel(_)))
    }

    /// The job that is fused into this one, if any.
    pub fn fused_into(&self, job: &Job) -> Option<&Job> {
        job.work.inputs().first().map(|&first| &self.jobs[first]).filter(|first| first.is_fused)
    }

    /// The stored results that a job reads: its inputs, with a fused input replaced by that one's
    /// inputs.
    pub fn sources<'a>(&'a self, job: &'a Job) -> impl Iterator<Item = JobId> + 'a {
        let head = self.fused_into(job);
        let jobs = [head.and_then(|head| self.fused_into(head)), head, Some(job)];
        let inputs = jobs.into_iter().flatten().flat_map(|job| job.work.inputs()).copied();
        inputs.filter(|&input| !self.jobs[input].is_fused)
    }

    /// Attributes an error to a job's node and sample, and to its file if it has one.
    pub fn blame(&self, job: &Job, error: Error) -> Error {
        let error = match &job.work {
            Primitive::Decode(decode) => error.in_file(&decode.file.path),
            _ => error,
        };
        error.in_node(&self.node_ids[job.node]).in_slot(job.slot)
    }
}
