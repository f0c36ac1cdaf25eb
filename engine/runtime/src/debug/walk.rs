//! A planned batch whose jobs run node by node, and whose results are kept.
//!
//! The whole batch is planned first, so what a run leaves out, such as a branch not taken, is left
//! out here too. A change is made by planning again.

use pasteup_compiler::argument::{Draw, DrawLog, Draws, Forced, PortId};
use pasteup_compiler::ops::PortValue;
use pasteup_compiler::plan::{CompiledGraph, Planner, Run, Substitutes, Trace};
use pasteup_data::Loaded;
use pasteup_data::sampler::BatchSpec;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::plan::{Output, Plan};
use pasteup_ir::primitive::{Job, JobId, Primitive};
use pasteup_ir::tensor::Tensor;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;
use web_time::Instant;

/// WebAssembly addresses 4 GiB, which also hold the files and a node's temporary results.
const MAX_BROWSER_BYTES: u64 = 3 << 30;

/// The draws and values that the user has overridden.
#[derive(Clone, Default)]
pub(crate) struct Changes {
    pub draws: Forced,
    pub values: Substitutes,
}

pub(crate) struct Walk {
    trace: Trace,
    draws: Draws,
    /// The ports whose values are asked for: the outputs, and what the nodes not planned would take.
    ends: Vec<PortId>,
    /// How many slots are the batch's own samples; the rest are their partners.
    own: usize,
    /// The one sample whose outputs are asked for, if not all are.
    only: Option<usize>,
    /// By job, whether the requested outputs depend on it.
    needed: Vec<bool>,
    /// By node, the jobs whose results are needed and outlive the node.
    targets: Vec<Vec<JobId>>,
    /// The total size of the results of `targets`.
    kept_bytes: u64,
    results: BTreeMap<JobId, Tensor>,
}

impl Walk {
    /// Plans the batch, executing its early stages with `run`. A planning error is returned later,
    /// when its node is run.
    pub async fn new(
        compiled: &CompiledGraph,
        spec: &BatchSpec,
        files: &[Loaded],
        run: &mut impl Run,
    ) -> Self {
        Self::changed(compiled, spec, files, &Changes::default(), run).await
    }

    pub async fn changed(
        compiled: &CompiledGraph,
        spec: &BatchSpec,
        files: &[Loaded],
        changes: &Changes,
        run: &mut impl Run,
    ) -> Self {
        let log = DrawLog::forcing(changes.draws.clone());
        let trace =
            Planner::new(compiled, spec, files).logging(&log).trace(&changes.values, run).await;
        let stop = trace.failure.as_ref().map_or(usize::MAX, |&(node, _)| node);
        let unplanned = compiled.order().iter().filter(|&&node| node >= stop);
        let taken = unplanned.flat_map(|&node| &compiled.checked.nodes[node].upstream);
        let mut walk = Self {
            trace,
            draws: log.into_draws(),
            ends: taken.chain(compiled.outputs()).copied().collect(),
            own: spec.slots.len(),
            only: None,
            needed: Vec::new(),
            targets: Vec::new(),
            kept_bytes: 0,
            results: BTreeMap::new(),
        };
        walk.select_targets(None);
        walk
    }

    /// Runs only what this sample's outputs need.
    pub fn only(&mut self, slot: usize) {
        self.select_targets(Some(slot));
    }

    fn select_targets(&mut self, only: Option<usize>) {
        let Trace { jobs, data, failure, times, staged } = &self.trace;
        let (mut needed, mut kept) = (vec![false; jobs.len()], vec![false; jobs.len()]);
        data.iter().flatten().filter_map(PortValue::job).for_each(|job| kept[job] = true);
        // After a failure it is unknown which samples would be mixed, so all are needed.
        let is_asked = |slot| failure.is_some() || only.map_or(slot < self.own, |own| own == slot);
        for (slot, datum) in self.ends.iter().flat_map(|&port| data[port].iter().enumerate()) {
            datum.job().filter(|_| is_asked(slot)).into_iter().for_each(|job| needed[job] = true);
        }
        // Jobs that compute an argument in an early stage are needed, though no job reads them.
        let is_taken = |&&job: &&JobId| only.is_none_or(|slot| jobs[job].slot == slot);
        staged.iter().filter(is_taken).for_each(|&job| needed[job] = true);
        for (id, job) in jobs.iter().enumerate().rev() {
            for &input in if needed[id] { job.work.inputs() } else { &[] } {
                needed[input] = true;
                kept[input] |= jobs[input].node != job.node;
            }
        }
        self.targets = vec![Vec::new(); times.len()];
        // An image that is too large to keep is decoded in windows, by the nodes that crop it.
        let fits = |id: JobId| jobs[id].check_window().is_ok();
        for id in (0..jobs.len()).filter(|&id| needed[id] && kept[id] && fits(id)) {
            self.targets[jobs[id].node].push(id);
        }
        let bytes = |&id: &JobId| jobs[id].output.byte_len() as u64;
        self.kept_bytes = self.targets.iter().flatten().map(bytes).sum();
        (self.only, self.needed) = (only, needed);
    }

    /// Takes over the results that an earlier plan of the batch has of the nodes before `node`. The
    /// plans are the same up to there.
    pub fn inherit(&mut self, earlier: Self, node: usize) {
        let jobs = earlier.trace.jobs.iter().zip(&self.trace.jobs);
        // A function may give other shapes when it is called again.
        let alike =
            jobs.take_while(|(old, new)| old.node < node && old.output == new.output).count();
        let is_before = |&(job, _): &(JobId, Tensor)| job < alike;
        self.results = earlier.results.into_iter().filter(is_before).collect();
    }

    /// Computes a node's needed results that are still missing, and returns the time taken.
    pub async fn run(
        &mut self,
        compiled: &CompiledGraph,
        node: usize,
        run: &mut impl Run,
    ) -> Result<Duration> {
        if let Some((_, error)) = self.trace.failure.as_ref().filter(|&&(stop, _)| node >= stop) {
            return Err(error.clone());
        }
        if cfg!(target_arch = "wasm32") && self.kept_bytes > MAX_BROWSER_BYTES {
            let fitting = (self.own as u64 * MAX_BROWSER_BYTES / 2 / self.kept_bytes).max(1);
            return Err(Error::failed(format!(
                "debug mode and the profile hold every node's results, {:.1} GB for this batch, which is \
                 more than a browser has room for; lower the batch size to {fitting}, or use the desktop program",
                self.kept_bytes as f64 / 1e9
            )));
        }
        let start = Instant::now();
        self.compute(compiled, &self.targets[node].clone(), run).await?;
        Ok(start.elapsed())
    }

    /// Computes any of the batch's jobs, and leaves each result on its device.
    pub async fn compute(
        &mut self,
        compiled: &CompiledGraph,
        jobs: &[JobId],
        run: &mut impl Run,
    ) -> Result<()> {
        let missing = jobs.iter().copied().filter(|&job| self.tensor(job).is_none());
        let missing: Vec<JobId> = missing.collect::<BTreeSet<_>>().into_iter().collect();
        if missing.is_empty() {
            return Ok(());
        }
        let placed: Vec<_> = missing.iter().map(|&job| (self.jobs()[job].device, job)).collect();
        let outputs = Output::by_device(&placed);
        let tensors = run.run(&self.plan_for(compiled, outputs)).await?;
        self.results.extend(missing.into_iter().zip(tensors.into_iter().flatten()));
        Ok(())
    }

    /// The plan for `outputs`, with the results computed so far as constants.
    pub fn plan_for(&self, compiled: &CompiledGraph, outputs: Vec<Output>) -> Plan {
        Plan::extract(outputs, compiled.node_ids.clone(), |id| {
            let mut job = self.trace.jobs[id].clone();
            if let Some(tensor) = self.results.get(&id) {
                job.work = Primitive::Constant(tensor.clone());
            }
            job
        })
    }

    /// A job's result, if it has been computed or needs no computing.
    pub fn tensor(&self, job: JobId) -> Option<&Tensor> {
        match &self.trace.jobs.get(job)?.work {
            Primitive::Constant(tensor) => Some(tensor),
            _ => self.results.get(&job),
        }
    }

    /// A port's array for a sample. After [`Self::only`], another sample has one only if the chosen
    /// sample depends on it.
    pub fn value(&self, port: PortId, slot: usize) -> Option<&Tensor> {
        let job = self.datum(port, slot)?.job()?;
        self.tensor(job).filter(|_| self.only.is_none_or(|only| only == slot || self.needed[job]))
    }

    /// A port's values by slot: the batch's own samples, then their partners from the data set.
    pub fn data(&self, port: PortId) -> &[PortValue] {
        self.trace.data.get(port).map_or(&[], Vec::as_slice)
    }

    pub fn datum(&self, port: PortId, slot: usize) -> Option<&PortValue> {
        self.data(port).get(slot)
    }

    pub fn jobs(&self) -> &[Job] {
        &self.trace.jobs
    }

    pub fn draws(&self, node: usize, slot: usize) -> &[Draw] {
        self.draws.get(&(node, slot)).map_or(&[], Vec::as_slice)
    }

    /// How long a node took to plan for the whole batch, on one thread.
    pub fn planning_time(&self, node: usize) -> Duration {
        self.trace.times.get(node).copied().unwrap_or_default()
    }

    /// The node at which planning stopped, and why.
    pub fn failure(&self) -> Option<&(usize, Error)> {
        self.trace.failure.as_ref()
    }
}
