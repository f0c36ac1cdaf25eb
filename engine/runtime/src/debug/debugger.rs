//! Stepping through the batches of a run.

use super::walk::Changes;
use super::{Step, Walk};
use crate::run::{Batch, BatchDriver, Options, Pipeline, Sample, Shared};
use pasteup_compiler::graph::Graph;
use pasteup_compiler::ops::Role;
use pasteup_compiler::plan::{CompiledGraph, Run};
use pasteup_data::Loaded;
use pasteup_data::sampler::{BatchSpec, Position};
use pasteup_ir::error::{Error, Result, suggestion};
use pasteup_ir::executor::Kernels;
use std::sync::Arc;
use std::time::Duration;
use web_time::Instant;

/// Runs one batch of a graph, one node at a time. Between steps you can read any value so far, or
/// replace it.
///
/// The draws, the order and the results are those of a [`Pipeline`] with the same options. It is
/// slower, as nothing is fused or prefetched, and it holds every value of the batch.
///
/// A *wire* is `"node"` or `"node.port"`, and a *sample* is an index into [`Self::samples`].
pub struct Debugger {
    /// Opened without prefetch workers, as `driver` makes the batches.
    pub(super) pipeline: Pipeline,
    pub(super) driver: BatchDriver,
    pub(super) shared: Arc<Shared>,
    pub(super) spec: BatchSpec,
    /// The one sample whose outputs are wanted, if not all are.
    pub(super) only: Option<usize>,
    /// The batch is read and planned when it is first needed.
    pub(super) planned: Option<Planned>,
    pub(super) changes: Changes,
    pub(super) steps: Vec<Step>,
}

pub(super) struct Planned {
    pub files: Vec<Loaded>,
    pub walk: Walk,
    reading: Duration,
}

impl Debugger {
    /// Checks the graph, lists its data, and stops before the first node of the first batch.
    pub async fn new(graph: &Graph, options: Options) -> Result<Self> {
        // The steps are timed, which would say little of general kernels.
        let pipeline = Pipeline::open(graph, options.kernels(Kernels::Specialised)).await?;
        let driver = pipeline.driver().await?;
        let shared = driver.shared.clone();
        let (spec, changes) = (shared.epoch.batch(0, 0), Changes::default());
        let (only, planned, steps) = (None, None, Vec::new());
        Ok(Self { pipeline, driver, shared, spec, only, planned, changes, steps })
    }

    /// Goes to the start of a batch of an epoch, both from 0, and forgets all replacements. The
    /// batches before it are not run.
    pub fn seek(&mut self, epoch: u32, batch: u64) -> Result<()> {
        let batches = self.shared.epoch.batches();
        if batch >= batches {
            let message = format!("there is no batch {batch}; an epoch's are 0 to {}", batches - 1);
            return Err(Error::invalid(message));
        }
        self.begin(self.shared.epoch.batch(epoch, batch));
        Ok(())
    }

    /// Like [`Self::seek`], for the batch that starts at `position` inside an epoch.
    pub fn seek_position(&mut self, position: Position) {
        self.begin(self.shared.epoch.batch_at(position));
    }

    fn begin(&mut self, spec: BatchSpec) {
        (self.spec, self.only, self.planned, self.changes) = (spec, None, None, Changes::default());
        self.steps.clear();
    }

    /// Goes to the start of the run's sample `n`, and from then on computes only what that sample
    /// needs. Returns its index in [`Self::samples`].
    pub fn seek_sample(&mut self, n: u64, counts_padding: bool) -> Result<usize> {
        let whole = self.shared.epoch;
        let each = if counts_padding { whole.slots() } else { whole.slots_without_padding() };
        let Some(epoch) = n.checked_div(each).and_then(|epoch| epoch.try_into().ok()) else {
            return Err(Error::invalid(format!("no run of this graph has a sample {n}")));
        };
        self.seek(epoch, n % each / whole.batch_size as u64)?;
        let mut slot = (n % each) as usize % whole.batch_size;
        if !self.compiled().mixes_samples() {
            (self.spec.slots, slot) = (vec![self.spec.slots[slot]], 0);
        }
        self.only = Some(slot);
        Ok(slot)
    }

    /// The batch's samples.
    pub fn samples(&self) -> Vec<Sample> {
        self.spec
            .slots
            .iter()
            .map(|slot| Sample::at(self.compiled(), self.spec.epoch, slot))
            .collect()
    }

    /// The ids of the nodes that run, in their order.
    pub fn nodes(&self) -> impl Iterator<Item = &str> {
        self.compiled().running().map(|node| node.id.as_str())
    }

    /// The steps made so far, one for each of the first nodes in [`Self::nodes`].
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Runs the next node. `None` once all have run. After an error it stays before that node.
    pub async fn step(&mut self) -> Result<Option<&Step>> {
        let (shared, done) = (self.shared.clone(), self.steps.len());
        let compiled = &shared.compiled;
        let Some(&index) = compiled.order().get(done) else { return Ok(None) };
        let (planned, driver) = self.planned().await?;
        driver.runner.kernel_time = None;
        let computing = planned.walk.run(compiled, index, driver).await?;
        let node = &compiled.checked.nodes[index];
        let first_reader =
            compiled.running().position(|node| matches!(node.operator.role, Role::Reader(_)));
        let step = Step {
            node: node.id.clone(),
            operator: node.operator.schema.name.to_owned(),
            reading: if first_reader == Some(done) { planned.reading } else { Duration::ZERO },
            planning: planned.walk.planning_time(index),
            computing,
            kernels: driver.runner.kernel_time.unwrap_or_default().min(computing),
        };
        self.steps.push(step);
        Ok(self.steps.last())
    }

    /// Steps until this node has run.
    pub async fn run_through(&mut self, node: &str) -> Result<()> {
        let (place, _) = self.find(node)?;
        while self.steps.len() <= place {
            self.step().await?;
        }
        Ok(())
    }

    /// Makes the remaining steps, and gives the batch.
    pub async fn finish(&mut self) -> Result<Batch> {
        while self.step().await?.is_some() {}
        let slots = self.only.map_or(0..self.spec.slots.len(), |slot| slot..slot + 1);
        let spec =
            BatchSpec { slots: self.spec.slots[slots.clone()].to_vec(), ..self.spec.clone() };
        let compiled = &self.shared.clone().compiled;
        let (Planned { walk, .. }, driver) = self.planned().await?;
        let output = |&port: &usize| match walk.data(port).get(slots.clone()) {
            Some(data) => compiled.output(port, data, |job| job),
            None => Err(Error::fault("an output has no value")),
        };
        let outputs = compiled.outputs().iter().map(output).collect::<Result<_>>()?;
        let plan = walk.plan_for(compiled, outputs);
        let outputs = driver.run(&plan).await.and_then(|outputs| driver.gathered(outputs))?;
        Ok(Batch::new(compiled, &spec, plan, outputs))
    }

    /// The underlying pipeline, for its back end, notes and epoch length.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// The epoch, and the batch's number in it.
    pub fn place(&self) -> (u32, u64) {
        (self.spec.epoch, self.spec.index)
    }

    pub(super) fn compiled(&self) -> &CompiledGraph {
        &self.shared.compiled
    }

    /// A node's place in running order, and its index.
    pub(super) fn find(&self, node: &str) -> Result<(usize, usize)> {
        let Some(place) = self.nodes().position(|id| id == node) else {
            let hint = suggestion(node, self.nodes());
            return Err(Error::invalid(format!("no node {node:?} runs{hint}")));
        };
        Ok((place, self.compiled().order()[place]))
    }

    pub(super) async fn planned(&mut self) -> Result<(&mut Planned, &mut BatchDriver)> {
        let Self { shared, spec, driver, .. } = self;
        let planned = match self.planned.take() {
            Some(planned) => planned,
            None => {
                let start = Instant::now();
                let read = shared
                    .threads
                    .install_async(async || shared.read(&*shared.storage, spec, None).await);
                let (files, reading) = (read.await?, start.elapsed());
                let mut walk = Walk::new(&shared.compiled, spec, &files, driver).await;
                self.only.into_iter().for_each(|slot| walk.only(slot));
                Planned { files, walk, reading }
            }
        };
        Ok((self.planned.insert(planned), driver))
    }
}

impl std::fmt::Debug for Debugger {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (BatchSpec { epoch, index, .. }, steps) = (&self.spec, self.steps.len());
        write!(f, "Debugger(epoch {epoch}, batch {index}, after {steps} steps)")
    }
}
