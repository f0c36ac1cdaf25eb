//! The tensors of a batch in progress.

use super::missing_input;
use crate::error::Result;
use crate::plan::Plan;
use crate::primitive::{Job, JobId, Primitive};
use crate::tensor::Tensor;

/// Holds each job's result until its last reader is done, so that memory is reused within a batch.
pub struct Results {
    tensors: Vec<Option<Tensor>>,
    uses: Vec<u32>,
}

impl Results {
    pub fn new(plan: &Plan) -> Self {
        let given = |job: &Job| match &job.work {
            Primitive::Constant(tensor) => Some(tensor.clone()),
            _ => None,
        };
        Self { tensors: plan.jobs.iter().map(given).collect(), uses: plan.uses() }
    }

    pub fn get(&self, job: JobId) -> Result<&Tensor> {
        self.tensors[job].as_ref().ok_or_else(missing_input)
    }

    pub fn put(&mut self, job: JobId, tensor: Tensor) {
        self.tensors[job] = Some(tensor);
    }

    /// How many readers and outputs still wait for a result.
    pub fn uses(&self, job: JobId) -> u32 {
        self.uses[job]
    }

    /// Copies a job's result to the host. Any work that writes the result must have finished.
    pub fn bring_to_host(&mut self, job: JobId) -> Result<()> {
        if self.get(job)?.host_bytes().is_none() {
            self.put(job, self.get(job)?.to_host()?);
        }
        Ok(())
    }

    pub fn release_inputs(&mut self, plan: &Plan, done: &Job) {
        for input in plan.sources(done) {
            self.uses[input] -= 1;
            if self.uses[input] == 0 {
                self.tensors[input] = None;
            }
        }
    }
}
