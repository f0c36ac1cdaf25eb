//! What previews remember, so that an edit recomputes only what comes after it.
//!
//! A result's key is a hash of its job and of all upstream jobs and file contents, so neither an
//! edit nor a changed file needs any invalidation.

use super::executor::PreviewExecutor;
use super::lock;
use super::lru_cache::LruCache;
use crate::preview::cached_storage::CachedStorage;
use crate::run::Backend;
use foldhash::quality::FixedState;
use pasteup_compiler::check::Listing;
use pasteup_data::{Dataset, Disk, Storage};
use pasteup_ir::error::Result;
use pasteup_ir::plan::{Output, Plan};
use pasteup_ir::primitive::{Device, Job, JobId, Primitive};
use pasteup_ir::tensor::{Tensor, with_element};
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

const FILE_BYTES: usize = 128 << 20;
const RESULT_BYTES: usize = 384 << 20;
const MAX_KEPT_WINDOWED_BYTES: usize = 16 << 20;
/// How many data set listings are cached. Typing a path creates one for each folder on the way.
const LISTINGS: usize = 8;
/// The approximate bookkeeping cost of a cache entry, in bytes.
pub(super) const OVERHEAD: usize = 256;

/// The cached files, listings and job results. Previewers on different threads can share one.
pub struct Cache {
    pub(super) storage: Arc<dyn Storage>,
    /// Data set listings, keyed by the reader's operator and paths.
    pub(super) listings: Mutex<LruCache<Listing, Arc<Dataset>>>,
    results: Mutex<LruCache<u64, Tensor>>,
    jobs_run: AtomicUsize,
}

impl Default for Cache {
    fn default() -> Self {
        Self::over(Arc::new(Disk::default()))
    }
}

impl Cache {
    /// A cache with the default limits, which also caches the files read from `storage`.
    pub fn over(storage: Arc<dyn Storage>) -> Self {
        Self::sharing(Arc::new(CachedStorage::new(storage, FILE_BYTES)), RESULT_BYTES)
    }

    pub fn new(storage: Box<dyn Storage>, result_bytes: usize) -> Self {
        Self::sharing(storage.into(), result_bytes)
    }

    fn sharing(storage: Arc<dyn Storage>, result_bytes: usize) -> Self {
        let (listings, results) =
            (LruCache::new(LISTINGS).into(), LruCache::new(result_bytes).into());
        Self { storage, listings, results, jobs_run: AtomicUsize::new(0) }
    }

    /// How many jobs have been run because they missed the cache.
    pub fn jobs_run(&self) -> usize {
        self.jobs_run.load(Ordering::Relaxed)
    }

    pub fn result_bytes(&self) -> usize {
        lock(&self.results).weight()
    }

    /// Runs the uncached jobs of a pruned plan, and returns each output's samples, on the host.
    pub(super) async fn run(
        &self,
        plan: &Plan,
        executor: &PreviewExecutor,
    ) -> Result<Vec<Vec<Tensor>>> {
        let (mut plan, meant) = (plan.clone(), executor.backend());
        let mut keys = Vec::with_capacity(plan.jobs.len());
        for job in &plan.jobs {
            keys.push(key(job, &keys, meant));
        }
        let to_keep = self.substitute_cached(&mut plan, &keys);
        plan.outputs.iter_mut().for_each(|output| output.device = Device::Cpu);
        plan.outputs.push(Output {
            device: Device::Cpu,
            jobs: to_keep.clone(),
            annotations: Vec::new(),
        });
        plan.prune();
        self.jobs_run.fetch_add(plan.pending().len(), Ordering::Relaxed);

        let mut outputs = executor.run(&plan, &*self.storage).await?;
        let made = outputs.pop().unwrap_or_default();
        // After a fallback to the CPU, don't cache its results under the GPU's keys.
        if executor.backend() == meant {
            for (job, tensor) in to_keep.into_iter().zip(made) {
                // Cache a copy, since the tensor would keep its whole shared allocation alive.
                let info = tensor.info().clone();
                let weight = info.byte_len() + OVERHEAD;
                let own =
                    with_element!(info.dtype, T => Tensor::from_vec(info, tensor.to_vec::<T>()?));
                lock(&self.results).put(keys[job], own, weight);
            }
        }
        Ok(outputs)
    }

    /// Replaces cached jobs with constants. Returns the uncached node outputs to cache, last first,
    /// as far as they fit beside the hits: a page that is too large must not evict itself.
    fn substitute_cached(&self, plan: &mut Plan, keys: &[u64]) -> Vec<JobId> {
        let mut results = lock(&self.results);
        let (mut is_needed, mut leaves_node) = (vec![false; keys.len()], vec![false; keys.len()]);
        for &job in plan.outputs.iter().flat_map(|output| &output.jobs) {
            (is_needed[job], leaves_node[job]) = (true, true);
        }
        let weight = |job: &Job| job.output.byte_len().saturating_add(OVERHEAD);
        let (mut room, mut unknown) = (results.limit(), Vec::new());
        for id in (0..keys.len()).rev() {
            let job = &plan.jobs[id];
            if !is_needed[id] || matches!(job.work, Primitive::Constant(_)) {
                continue;
            }
            if let Some(tensor) = results.get(&keys[id]) {
                room = room.saturating_sub(weight(job));
                plan.jobs[id].work = Primitive::Constant(tensor);
                continue;
            }
            // Keeping an image with windows would have all of it decoded, for one crop.
            let is_cheaper_cropped = job.has_windows() && weight(job) > MAX_KEPT_WINDOWED_BYTES;
            unknown.extend((leaves_node[id] && !is_cheaper_cropped).then_some(id));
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

/// A hash of all that decides a job's result. `earlier` has the keys of the jobs before it.
fn key(job: &Job, earlier: &[u64], backend: Backend) -> u64 {
    let mut work = job.work.clone();
    // Job ids differ from plan to plan, so the inputs count by their keys.
    let inputs = Vec::from_iter(work.inputs_mut().iter_mut().map(|id| earlier[std::mem::take(id)]));
    FixedState::default().hash_one((backend, job.device, &job.output, work, inputs))
}
