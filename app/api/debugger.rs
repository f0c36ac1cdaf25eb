//! Debug mode: one batch, one node at a time.

use super::{Batch, Element, Graph, Options, Result, Sample, Tensor};
use pasteup_runtime::debug as engine;
use pollster::block_on;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

/// Runs one batch of a graph, one node at a time. Between steps you can read any value so far, or
/// replace it.
///
/// The draws, the order and the results are those of a [`Pipeline`](super::Pipeline) with the same
/// options. It is slower, as nothing is fused or prefetched, and it holds every value of the batch.
///
/// A *wire* is `"node"` or `"node.port"`, and a *sample* is an index into [`Self::samples`].
pub struct Debugger {
    engine: engine::Debugger,
    steps: Vec<Step>,
}

impl Debugger {
    /// Checks the graph, lists its data, and stops before the first node of the first batch.
    pub fn new(graph: &Graph, options: Options) -> Result<Self> {
        Ok(Self {
            engine: block_on(engine::Debugger::new(&graph.0, options.0))?,
            steps: Vec::new(),
        })
    }

    /// Goes to the start of a batch of an epoch, both from 0, and forgets all replacements. The
    /// batches before it are not run.
    pub fn seek(&mut self, epoch: u32, batch: u64) -> Result<()> {
        self.advance(async |engine| engine.seek(epoch, batch))
    }

    /// The batch's samples.
    pub fn samples(&self) -> Vec<Sample> {
        self.engine.samples()
    }

    /// The ids of the nodes that run, in their order.
    pub fn nodes(&self) -> impl Iterator<Item = &str> {
        self.engine.nodes()
    }

    /// The run's warnings; see [`Pipeline::notes`](super::Pipeline::notes).
    pub fn notes(&self) -> &[String] {
        self.engine.notes()
    }

    /// The steps made so far, one for each of the first nodes in [`Self::nodes`].
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Runs the next node. `None` once all have run. After an error it stays before that node, so
    /// that you can look at its input, replace that, and try again.
    pub fn step(&mut self) -> Result<Option<&Step>> {
        let step = block_on(self.engine.step())?.map(Step::of);
        Ok(step.map(|step| &*self.steps.push_mut(step)))
    }

    /// Steps until this node has run.
    pub fn run_through(&mut self, node: &str) -> Result<()> {
        self.advance(async |engine| engine.run_through(node).await)
    }

    /// Makes the remaining steps, and gives the batch. Its values can still be read and replaced.
    pub fn finish(&mut self) -> Result<Batch> {
        self.advance(engine::Debugger::finish).map(Batch)
    }

    /// What a wire holds for a sample, on the device that made it. `None` where a run computes
    /// nothing either, as on a branch that the sample doesn't take.
    pub fn value(&self, wire: &str, sample: usize) -> Result<Option<Tensor>> {
        Ok(self.engine.value(wire, sample)?.map(Tensor))
    }

    /// What a node drew for a sample, or will draw when it runs.
    pub fn draws(&mut self, node: &str, sample: usize) -> Result<Vec<Draw>> {
        let draw = |draw: engine::Draw| Draw {
            text: draw.to_string(),
            name: draw.name,
            values: draw.values,
        };
        Ok(block_on(self.engine.draws(node, sample))?.into_iter().map(draw).collect())
    }

    /// Replaces what a wire holds, for one sample or with `None` for all. Its annotations stay.
    ///
    /// Stepping goes on after the wire's node: later steps, and values replaced at those, are undone.
    /// A replacement that is refused changes nothing.
    pub fn replace(&mut self, wire: &str, sample: Option<usize>, with: &Replacement) -> Result<()> {
        let with = match with.clone() {
            Replacement::Tensor(tensor) => engine::Replacement::Tensor(tensor.0),
            Replacement::File(path) => engine::Replacement::File(path),
            Replacement::Formula(formula) => engine::Replacement::Formula(formula),
        };
        self.advance(async |engine| engine.replace(wire, sample, &with).await)
    }

    /// Gives one of a node's [`Self::draws`] other values, for one sample or with `None` for all.
    /// No other draw changes.
    ///
    /// If the node has run, it runs again, and stepping goes on after it.
    pub fn redraw(
        &mut self,
        node: &str,
        sample: Option<usize>,
        name: &str,
        values: &[f64],
    ) -> Result<()> {
        self.advance(async |engine| engine.redraw(node, sample, name, values).await)
    }

    /// Runs `work`, which may make or undo steps, and then refreshes `steps`.
    fn advance<T>(
        &mut self,
        work: impl AsyncFnOnce(&mut engine::Debugger) -> pasteup_ir::error::Result<T>,
    ) -> Result<T> {
        let outcome = block_on(work(&mut self.engine));
        self.steps = self.engine.steps().iter().map(Step::of).collect();
        Ok(outcome?)
    }
}

impl fmt::Debug for Debugger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.engine.fmt(f)
    }
}

/// A node that has run for the whole batch.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Step {
    /// The node's id.
    pub node: String,
    /// Its operator's name.
    pub operator: String,
    time: Duration,
}

impl Step {
    fn of(step: &engine::Step) -> Self {
        Self { node: step.node.clone(), operator: step.operator.clone(), time: step.time() }
    }

    /// How long it took to plan and to compute, unfused. The first reader's includes reading all files.
    pub fn time(&self) -> Duration {
        self.time
    }
}

/// Something that a node drew for one sample, or took from a wire. It displays as its value.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Draw {
    /// An argument's name, `applies` for the outcome of `probability`, or an operator's own, such as `window`.
    pub name: String,
    /// The drawn values. A boolean is 1 or 0, and a choice is its index among the options.
    pub values: Vec<f64>,
    text: String,
}

impl fmt::Display for Draw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// What [`Debugger::replace`] puts in place of a value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Replacement {
    /// A tensor with the value's type and axes.
    Tensor(Tensor),
    /// An npy file with the value's type and axes, or an image, which is decoded to the value's type,
    /// channels and layout. It can also stand in for a reader's file.
    File(PathBuf),
    /// A formula as `Expression` takes it, in which `a` is the value. The type stays.
    Formula(String),
}

impl Replacement {
    /// A tensor of these elements, in row-major order.
    pub fn array<T: Element>(shape: &[usize], values: Vec<T>) -> Result<Self> {
        let values = bytemuck::cast_vec::<T, T::Stored>(values);
        Ok(Self::Tensor(Tensor(pasteup_ir::tensor::Tensor::from_array(shape, values)?)))
    }
}
