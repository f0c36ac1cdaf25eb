//! What a run does at its Cache nodes.
//!
//! The steps before a Cache are planned as always, so annotations are recomputed rather than stored.
//! Only their jobs are replaced. A result's key is a hash of its job, of all jobs before it and of the
//! files' contents, so a changed file or step needs no invalidation. Nothing is evicted: every epoch
//! takes every sample, so keeping the first that fit gives as many hits as any policy.

#[cfg(not(target_arch = "wasm32"))]
mod disk;
mod keys;
mod store;
mod unread;

pub use store::{CacheUsage, brief_size};

use super::Gpu;
use pasteup_compiler::ops::CACHE;
use pasteup_compiler::plan::CompiledGraph;
use pasteup_data::Storage;
use pasteup_ir::error::Result;
use pasteup_ir::parallel::{Threads, map_in_parallel};
use pasteup_ir::plan::{Output, Plan};
use pasteup_ir::primitive::{JobId, Primitive, Processor};
use pasteup_ir::tensor::Tensor;
use std::collections::{BTreeMap, HashMap};
use store::Store;
use unread::KnownFiles;

pub struct Caches {
    /// By the index of their node.
    stores: BTreeMap<usize, Store>,
    files: KnownFiles,
    processor: Processor,
}

/// A job whose result a Cache node keeps.
struct Point<'a> {
    job: JobId,
    store: &'a Store,
    key: u128,
}

impl Caches {
    /// `None` if no Cache node runs. `ranks` processes may share the host's memory.
    pub fn open(compiled: &CompiledGraph, gpu: Option<&Gpu>, ranks: usize) -> Result<Option<Self>> {
        let nodes = &compiled.checked.nodes;
        let caches = Vec::from_iter(
            compiled.order().iter().copied().filter(|&node| nodes[node].operator.is(&CACHE)),
        );
        let open = |&node: &usize| {
            let store = Store::open(&compiled.checked, node, gpu, [caches.len(), ranks]);
            Ok((node, store.map_err(|error| error.in_node(&nodes[node].id))?))
        };
        let stores: BTreeMap<_, _> = caches.iter().map(open).collect::<Result<_>>()?;
        let processor = gpu.map_or(Processor::Cpu, Gpu::processor);
        Ok((!stores.is_empty()).then(|| Self { stores, files: KnownFiles::default(), processor }))
    }

    pub fn usage(&self) -> Vec<CacheUsage> {
        self.stores.values().map(Store::usage).collect()
    }

    /// A storage that leaves unread the files whose results are all kept.
    pub fn skipping_reads<'a>(&'a self, storage: &'a dyn Storage) -> impl Storage + 'a {
        self.files.over(storage)
    }

    /// Replaces the jobs before Cache nodes with their results. Those that are missing and fit are
    /// first computed with `run`. The plan is pruned, but not yet optimised.
    pub async fn apply(
        &self,
        plan: &mut Plan,
        threads: &Threads,
        run: impl AsyncFnOnce(Plan) -> Result<Vec<Vec<Tensor>>>,
    ) -> Result<()> {
        let (points, files) = threads.install(|| self.points(plan))?;
        let look_up =
            |point: &Point<'_>| Ok(point.store.get(point.key, &plan.jobs[point.job].output));
        let found = threads.install(|| map_in_parallel(points.iter().collect(), look_up))?;
        let (mut missing, mut claimed) = (Vec::new(), HashMap::new());
        for (point, found) in points.iter().zip(found) {
            let (job, claimed) =
                (&mut plan.jobs[point.job], claimed.entry(&point.store.node).or_insert(0));
            let bytes = job.output.byte_len() as u64;
            match found {
                Some(tensor) => job.work = Primitive::Constant(tensor),
                None if point.store.has_room_for(*claimed + bytes) => {
                    *claimed += bytes;
                    missing.push(point);
                }
                None => {}
            }
        }
        if !missing.is_empty() {
            let placed =
                Vec::from_iter(missing.iter().map(|point| (point.store.device(), point.job)));
            let fill = Plan::extract(Output::by_device(&placed), plan.node_ids.clone(), |job| {
                plan.jobs[job].clone()
            });
            let made = missing.into_iter().zip(run(fill).await?.into_iter().flatten()).collect();
            let keep = |(point, tensor): (&Point<'_>, Tensor)| {
                point.store.put(point.key, &tensor).map(|()| (point.job, tensor))
            };
            for (job, tensor) in threads.install(|| map_in_parallel(made, keep))? {
                plan.jobs[job].work = Primitive::Constant(tensor);
            }
        }
        self.bypass_copies(plan);
        self.files.record(files, plan);
        plan.prune();
        Ok(())
    }

    fn points(&self, plan: &Plan) -> Result<(Vec<Point<'_>>, Vec<keys::DecodedFile>)> {
        let marked = (0..plan.jobs.len()).filter_map(|copy| self.copied_by(plan, copy));
        let is_computed =
            |&(job, _): &(JobId, _)| !matches!(plan.jobs[job].work, Primitive::Constant(_));
        let marked = Vec::from_iter(marked.filter(is_computed));
        let (keys, files) = keys::of(plan, marked.iter().map(|&(job, _)| job), self.processor)?;
        let point = |(job, store)| Point { job, store, key: keys[job] };
        Ok((marked.into_iter().map(point).collect(), files))
    }

    /// If a job is a Cache node's copy, the job that it copies, and the node's store.
    fn copied_by(&self, plan: &Plan, job: JobId) -> Option<(JobId, &Store)> {
        let job = &plan.jobs[job];
        Some((*job.work.inputs().first()?, self.stores.get(&job.node)?))
    }

    /// Has later jobs read a Cache's input, so that their crops reach the decoder of a sample that
    /// doesn't fit. An output keeps its copy, as its taker may write to it.
    fn bypass_copies(&self, plan: &mut Plan) {
        let mut originals = Vec::with_capacity(plan.jobs.len());
        for id in 0..plan.jobs.len() {
            plan.jobs[id].work.inputs_mut().iter_mut().for_each(|input| *input = originals[*input]);
            originals.push(self.copied_by(plan, id).map_or(id, |(job, _)| job));
        }
    }
}
