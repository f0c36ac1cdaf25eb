//! What previews remember, so that an edit recomputes only what comes after it.
//!
//! A result is known by a hash of its job and of all the jobs and file contents before it. Nothing
//! therefore needs to be told of an edit, or of a file that has changed.

use super::executor::Executor;
use super::lock;
use super::recent::Recent;
use crate::check::CheckedNode;
use crate::error::Result;
use crate::io::{Dataset, Storage};
use crate::plan::{Output, Plan};
use crate::primitive::{Compute, Device, Job, JobId, Work};
use crate::tensor::{Tensor, with_element};
use foldhash::quality::FixedState;
use std::fmt::Write;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

const FILE_BYTES: usize = 128 << 20;
const RESULT_BYTES: usize = 384 << 20;
/// Typing a path leaves a listing behind for each folder on the way.
const LISTINGS: usize = 8;
/// About what keeping something costs, besides its own bytes.
pub(super) const OVERHEAD: usize = 256;

/// Several previewers can share one, each on its own thread.
pub struct Cache {
    pub(super) storage: Arc<dyn Storage>,
    /// By the reader's operator and paths.
    pub(super) listings: Mutex<Recent<String, Arc<Dataset>>>,
    results: Mutex<Recent<u64, Tensor>>,
    jobs_run: AtomicUsize,
}

impl CheckedNode {
    /// Readers for which this is equal list the same data set.
    pub(crate) fn listing(&self) -> String {
        let listed = self.args.0.iter().filter(|bound| bound.param.name != "random_shuffle");
        let listed: Vec<_> = listed.map(|bound| (bound.param.name, &bound.argument)).collect();
        format!("{} {listed:?}", self.operator.schema.name)
    }
}

impl Default for Cache {
    fn default() -> Self {
        #[cfg(not(target_arch = "wasm32"))]
        let storage = Arc::new(super::kept_files::KeptFiles::new(FILE_BYTES));
        #[cfg(target_arch = "wasm32")]
        let storage = crate::runtime::storage();
        Self::sharing(storage, RESULT_BYTES)
    }
}

impl Cache {
    pub fn new(storage: Box<dyn Storage>, result_bytes: usize) -> Self {
        Self::sharing(storage.into(), result_bytes)
    }

    fn sharing(storage: Arc<dyn Storage>, result_bytes: usize) -> Self {
        let (listings, results) = (Recent::new(LISTINGS).into(), Recent::new(result_bytes).into());
        Self { storage, listings, results, jobs_run: AtomicUsize::new(0) }
    }

    /// How many jobs it has had to run.
    pub fn jobs_run(&self) -> usize {
        self.jobs_run.load(Ordering::Relaxed)
    }

    pub fn result_bytes(&self) -> usize {
        lock(&self.results).weight()
    }

    /// Runs what it doesn't know of a pruned plan, and gives each output's samples, on the host.
    pub(super) async fn run(&self, plan: &Plan, executor: &Executor) -> Result<Vec<Vec<Tensor>>> {
        let (mut plan, meant) = (plan.clone(), executor.back_end());
        let mut keys = Vec::with_capacity(plan.jobs.len());
        for job in &plan.jobs {
            keys.push(FixedState::default().hash_one((meant, key(job, &keys)?)));
        }
        let to_keep = self.put_in_known(&mut plan, &keys);
        plan.outputs.iter_mut().for_each(|output| output.device = Device::Cpu);
        plan.outputs.push(Output { device: Device::Cpu, jobs: to_keep.clone(), notes: Vec::new() });
        plan.prune();
        self.jobs_run.fetch_add(plan.pending().len(), Ordering::Relaxed);

        let mut outputs = executor.run(&plan).await?;
        let made = outputs.pop().unwrap_or_default();
        // Where the CPU has stepped in, its results must not pass for the GPU's later.
        if executor.ran_on() == meant {
            for (job, tensor) in to_keep.into_iter().zip(made) {
                // The copy doesn't hold on to the block that the tensor shares with others.
                let info = tensor.info().clone();
                let weight = info.byte_len() + OVERHEAD;
                let own =
                    with_element!(info.dtype, T => Tensor::from_vec(info, tensor.to_vec::<T>()?));
                lock(&self.results).put(keys[job], own, weight);
            }
        }
        Ok(outputs)
    }

    /// Puts known results in their jobs' places. Gives the other jobs that leave a node, last first,
    /// as far as they fit beside the known ones: a page too large to keep must not evict itself.
    fn put_in_known(&self, plan: &mut Plan, keys: &[u64]) -> Vec<JobId> {
        let mut results = lock(&self.results);
        let (mut is_needed, mut leaves_node) = (vec![false; keys.len()], vec![false; keys.len()]);
        for &job in plan.outputs.iter().flat_map(|output| &output.jobs) {
            (is_needed[job], leaves_node[job]) = (true, true);
        }
        let weight = |job: &Job| job.output.byte_len() + OVERHEAD;
        let (mut room, mut unknown) = (results.limit(), Vec::new());
        for id in (0..keys.len()).rev() {
            let job = &plan.jobs[id];
            if !is_needed[id] || matches!(job.work, Work::Given(_)) {
                continue;
            }
            if let Some(tensor) = results.get(&keys[id]) {
                room = room.saturating_sub(weight(job));
                plan.jobs[id].work = Work::Given(tensor);
                continue;
            }
            unknown.extend(leaves_node[id].then_some(id));
            for &input in job.work.inputs() {
                is_needed[input] = true;
                leaves_node[input] |= plan.jobs[input].node != job.node;
            }
        }
        unknown.retain(|&id| {
            room.checked_sub(weight(&plan.jobs[id])).map(|left| room = left).is_some()
        });
        unknown
    }
}

/// A hash of all that decides a job's result. `earlier` has those of the jobs before it.
fn key(job: &Job, earlier: &[u64]) -> Result<u64> {
    let mut hasher = FixedState::default().build_hasher();
    let mut work = job.work.clone();
    for input in work.inputs_mut() {
        earlier[std::mem::take(input)].hash(&mut hasher);
    }
    // The debug form has every field, including any that a primitive gains later.
    let mut text = format!("{:?} {:?}", job.output, job.device);
    let _ = match &work {
        Work::Given(tensor) => {
            tensor.bytes()?.hash(&mut hasher);
            Ok(())
        }
        Work::Decode(decode) => {
            decode.file.bytes.hash(&mut hasher);
            write!(text, "{decode:?}")
        }
        // Its code is long, and has a number.
        Work::Compute(Compute { code, inputs: _, places, params, joins: _ }) => {
            (code, bytemuck::cast_slice::<f32, u32>(params)).hash(&mut hasher);
            write!(text, "{places:?}")
        }
        other => write!(text, "{other:?}"),
    };
    text.hash(&mut hasher);
    Ok(hasher.finish())
}
