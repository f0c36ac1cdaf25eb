//! The debugger where threads can wait: its blocking methods, and the lane that it drives.

use super::{Debugger, Draw, Profile, Replacement, Step};
use crate::error::Result;
use crate::graph::Graph;
use crate::io::Loaded;
use crate::plan::{BatchSpec, Plan, Run};
use crate::runtime::{Batch, Lane, Options, Shared};
use crate::tensor::Tensor;
use pollster::block_on;

impl Debugger {
    /// Checks the graph, lists its data, and stops before the first node of the first batch.
    pub fn new(graph: &Graph, options: Options) -> Result<Self> {
        block_on(Self::new_async(graph, options))
    }

    /// Runs the next node. `None` once all have run. After an error it stays before that node, so
    /// that you can look at its input, replace that, and try again.
    pub fn step(&mut self) -> Result<Option<&Step>> {
        block_on(self.step_async())
    }

    /// Steps until this node has run.
    pub fn run_through(&mut self, node: &str) -> Result<()> {
        block_on(self.run_through_async(node))
    }

    /// Makes the remaining steps, and gives the batch. Its values can still be read and replaced.
    pub fn finish(&mut self) -> Result<Batch> {
        block_on(self.finish_async())
    }

    /// What a node drew for a sample, or will draw when it runs.
    pub fn draws(&mut self, node: &str, sample: usize) -> Result<Vec<Draw>> {
        block_on(self.draws_async(node, sample))
    }

    /// Replaces what a wire holds, for one sample or with `None` for all. Its annotations stay.
    ///
    /// Stepping goes on after the wire's node: later steps, and values replaced at those, are undone.
    /// A replacement that is refused changes nothing.
    pub fn replace(&mut self, wire: &str, sample: Option<usize>, with: &Replacement) -> Result<()> {
        block_on(self.replace_async(wire, sample, with))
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
        block_on(self.redraw_async(node, sample, name, values))
    }

    #[doc(hidden)]
    pub fn profile(self, report: impl FnMut(f32) -> bool) -> Result<Profile> {
        block_on(self.profile_async(report))
    }
}

impl Lane {
    pub(super) async fn read(&self, spec: &BatchSpec) -> Result<Vec<Loaded>> {
        let Shared { program, storage, threads, .. } = &*self.shared;
        threads.install(|| block_on(program.read_files(storage, spec)))
    }

    pub(super) async fn whole_batch(&mut self, number: u64) -> Result<Batch> {
        self.batch(self.shared.epoch.position_after(Default::default(), number))
    }
}

impl Run for Lane {
    async fn run(&mut self, plan: &Plan) -> Result<Vec<Vec<Tensor>>> {
        let Shared { cpu, threads, .. } = &*self.shared;
        match &mut self.gpu {
            Some(gpu) => gpu.run(plan, cpu, threads).map(|(outputs, _)| outputs),
            None => threads.install(|| cpu.run(plan)),
        }
    }
}
