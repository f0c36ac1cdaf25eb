//! A few samples of one wire, for the designer: the same planner as a run's, with the optimiser off.

mod executor;
mod gather;
mod layout;
mod messages;
mod survey;

pub use layout::{LayoutView, PatchView, SourceView};
pub use messages::{
    Pixels, Preview, PreviewFailure, PreviewNotes, PreviewRequest, PreviewSample, RanOn,
};
pub use survey::Survey;

use crate::annotation::Layer;
use crate::check::{Checked, Overrides, check_with};
use crate::error::{Error, Result};
use crate::graph::{Graph, Node, Value};
use crate::io::{Dataset, Disk, Loaded, Storage};
use crate::ops::Watch;
use crate::plan::{BatchSpec, Epoch, Feeds, LastBatch, Plan, Planner, Program, Shard};
use executor::Executor;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

/// More listings than this are forgotten, as typing a path leaves one behind for each folder on the way.
const KEPT_LISTINGS: usize = 8;

pub struct Previewer {
    storage: Box<dyn Storage>,
    executor: Executor,
    overrides: Overrides,
    /// By the reader's operator and paths.
    listings: HashMap<String, Arc<Dataset>>,
}

impl Default for Previewer {
    fn default() -> Self {
        Self::new(Box::new(Disk::default()))
    }
}

impl Previewer {
    pub fn new(storage: Box<dyn Storage>) -> Self {
        let (executor, overrides, listings) = Default::default();
        Self { storage, executor, overrides, listings }
    }

    /// Previews what a run with these overrides gives.
    #[must_use]
    pub fn with_overrides(self, overrides: Overrides) -> Self {
        Self { overrides, ..self }
    }

    /// Takes the options' back end rather than the CPU. The first request opens it, and the CPU
    /// steps in if it fails.
    #[cfg(not(target_arch = "wasm32"))]
    #[must_use]
    pub fn on_backend_of(self, options: crate::runtime::Options) -> Self {
        Self { executor: Executor::on(options), ..self }
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub fn preview(&mut self, request: &PreviewRequest) -> Result<Preview> {
        pollster::block_on(self.preview_async(request))
    }

    /// The program that gives the request's wire, and the epoch that a run would go through.
    async fn prepare(&mut self, request: &PreviewRequest) -> Result<(Program, Epoch)> {
        let (checked, port) = check_wire(request, &self.overrides)?;
        let (batch_size, outputs) =
            (checked.batch_size, checked.outputs.iter().map(|&(_, port)| port));
        // A run's epoch is as long as its longest reader, which need not be before this wire.
        let whole =
            Program::new(checked.clone(), outputs.chain([port]).collect(), false, Feeds::new());
        let watch =
            if request.layouts { Watch::Layout(checked.owner(port)) } else { Watch::Losses };
        let program = Program::new(checked, vec![port], self.executor.has_gpu(), Feeds::new());
        let mut program = self.open(program).await?;
        program.watch(watch);
        let epoch_len =
            self.open(whole).await.map_or(program.epoch_len(), |whole| whole.epoch_len());

        let epoch = Epoch {
            len: epoch_len as u64,
            batch_size,
            shard: Shard::default(),
            last_batch: LastBatch::Partial,
        };
        Ok((program, epoch))
    }

    pub async fn preview_async(&mut self, request: &PreviewRequest) -> Result<Preview> {
        let (program, epoch) = self.prepare(request).await?;
        let mut preview = Preview {
            epoch_len: epoch.len as usize,
            ran_on: self.executor.ran_on,
            vocabulary: Default::default(),
            samples: Vec::new(),
            failures: Vec::new(),
        };
        for (spec, wanted) in batches(&epoch, request) {
            match self.run(&program, spec.clone(), wanted.clone(), &mut preview).await {
                Ok(()) => {}
                Err(error) if program.mixes_samples() => return Err(error),
                // One bad file should not hide its neighbours.
                Err(_) => {
                    for slot in wanted {
                        if let Err(error) =
                            self.run(&program, spec.clone(), slot..slot + 1, &mut preview).await
                        {
                            preview.failures.push(PreviewFailure {
                                number: spec.slots[slot].position as usize,
                                source: program.source(spec.epoch, &spec.slots[slot]),
                                message: error.to_string(),
                            });
                        }
                    }
                }
            }
        }
        if request.wire.rsplit_once('.').is_some_and(|(_, port)| port == Layer::SEGMENTATION) {
            preview.samples.iter_mut().for_each(annotate_with_itself);
        }
        match preview.failures.first() {
            Some(first) if preview.samples.is_empty() => Err(Error::failed(&first.message)),
            _ => Ok(preview),
        }
    }

    async fn open(&mut self, mut program: Program) -> Result<Program> {
        while let Some((id, open, args)) = program.unopened() {
            let reader = program.running().find(|node| node.id == id);
            let listed = args.0.iter().filter(|bound| bound.param.name != "random_shuffle");
            let paths: Vec<_> = listed.map(|bound| (bound.param.name, &bound.argument)).collect();
            let key = format!("{:?} {paths:?}", reader.map(|node| node.operator.schema.name));
            let dataset = match self.listings.get(&key) {
                Some(dataset) => dataset.clone(),
                None => {
                    Arc::new(open(args, &*self.storage).await.map_err(|error| error.in_node(id))?)
                }
            };
            if self.listings.len() > KEPT_LISTINGS {
                self.listings.clear();
            }
            self.listings.insert(key, dataset.clone());
            program.attach(dataset)?;
        }
        Ok(program)
    }

    fn plan(&mut self, program: &Program, spec: &BatchSpec, files: &[Loaded]) -> Result<Plan> {
        Planner::new(program, spec, files).finish(|stage| self.executor.run(stage))
    }

    async fn run(
        &mut self,
        program: &Program,
        mut spec: BatchSpec,
        mut wanted: Range<usize>,
        preview: &mut Preview,
    ) -> Result<()> {
        if !program.mixes_samples() {
            spec.slots = spec.slots[wanted].to_vec();
            wanted = 0..spec.slots.len();
        }
        let files = program.read_files(&*self.storage, &spec).await?;
        gather::samples(
            program,
            &spec,
            self.plan(program, &spec, &files)?,
            wanted,
            &mut self.executor,
            preview,
        )
    }
}

/// Class numbers are all but black as pixels, and are best seen as a mask over themselves.
fn annotate_with_itself(mask: &mut PreviewSample) {
    let segmentation = Some(Pixels { info: mask.info.clone(), bytes: mask.bytes.clone() });
    mask.notes = Some(PreviewNotes { segmentation, ..PreviewNotes::default() });
}

/// The batches that hold the request's samples, each with the slots of those.
fn batches(epoch: &Epoch, request: &PreviewRequest) -> Vec<(BatchSpec, Range<usize>)> {
    let (mut next, end) = (request.samples.start, request.samples.end.min(epoch.len as usize));
    let mut batches = Vec::new();
    while next < end {
        let spec = epoch.batch(request.epoch, (next / epoch.batch_size) as u64);
        let first = next % epoch.batch_size;
        let wanted = first..spec.len.min(first + end - next);
        next += wanted.len();
        batches.push((spec, wanted));
    }
    batches
}

/// Checks the request's graph and finds the port to show. Errors elsewhere don't matter.
fn check_wire(request: &PreviewRequest, overrides: &Overrides) -> Result<(Checked, usize)> {
    let mut graph: Graph = request.graph.parse()?;
    graph.folder.clone_from(&request.folder);
    let mut wire = request.wire.clone();
    let mut checked = check_with(&graph, overrides);
    if checked.wire_type(&wire).is_some_and(|carried| carried.is_file) {
        let decode = Node::new("Decode").with("input", Value::wire(&wire));
        wire += " (decoded)";
        graph = graph.with_node(&wire, decode);
        checked = check_with(&graph, overrides);
    }
    match checked.port(&wire) {
        Some(port) => Ok((checked, port)),
        None => Err(Error::invalid(first_error_before(&graph, &checked, &wire))),
    }
}

/// The error of the nearest broken node at or before a wire.
fn first_error_before(graph: &Graph, checked: &Checked, wire: &str) -> String {
    let mut reached = indexmap::IndexSet::from([graph.split_wire(wire).0]);
    let mut next = 0;
    while let Some(&id) = reached.get_index(next) {
        if let Some(problem) =
            checked.problems.iter().find(|p| p.is_error() && p.place.node() == Some(id))
        {
            return problem.to_string();
        }
        let values = graph.nodes.get(id).into_iter().flat_map(|node| node.arguments.values());
        reached.extend(values.flat_map(Value::wires).map(|wire| graph.split_wire(wire).0));
        next += 1;
    }
    format!("there is no wire {wire:?} to show")
}
