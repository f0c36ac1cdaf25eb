//! What the designer shows of a graph: the same planner as a run's, with the optimiser off.
//!
//! If a node mixes samples, the whole batch is planned and only the jobs behind the samples on screen run.
//! Previewers share a cache whose key is a hash of the job, of its inputs' keys and of the file's contents,
//! so nothing needs invalidating. The hash is of the job's `Debug` form, which must therefore show every
//! field that decides a result.

mod browse;
mod cache;
mod cached_storage;
mod dataset_stats;
mod draws;
mod executor;
mod gather;
mod lru_cache;
mod messages;
mod paste_coverage;
mod paste_view;
mod picks;
mod readings;
mod values;
mod wire;

pub use browse::{BrowseRequest, FileList, FileRow};
pub use cache::Cache;
pub use dataset_stats::{DatasetStats, DatasetStatsRequest, Tally};
pub use draws::NodeDraws;
pub use gather::levels;
pub use messages::{
    Anchor, GraphText, Pick, PickRequest, Pixels, Place, Preview, PreviewAnnotations,
    PreviewFailure, PreviewRequest, PreviewSample, Tap,
};
pub use paste_coverage::PasteCoverage;
pub use paste_view::{LayoutView, PatchView, SourceView};
#[cfg(not(target_arch = "wasm32"))]
pub use pollster::block_on;
pub use readings::{NodeOutput, NodeReading, ReadingRequest};
pub use values::{BAND_VALUES, ChannelCounts, ChannelRange, Histogram, Values};

use executor::PreviewExecutor;
use pasteup_compiler::argument::{DrawLog, PortId};
use pasteup_compiler::check::{Checked, CheckedNode, Overrides};
use pasteup_compiler::ops::AnnotationLevel;
use pasteup_compiler::plan::{CompiledGraph, Feeds, Planner};
use pasteup_data::sampler::{BatchSpec, Epoch, LastBatch, Shard};
use pasteup_ir::annotation::Layer;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::parallel::lock;
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::Processor;
use picks::{Group, Prepared, groups};
use std::sync::Arc;
use wire::Parsed;

/// A batch planned as far as its wanted samples need.
struct Planned {
    plan: Plan,
    spec: BatchSpec,
    /// The wanted samples' slots in `spec`.
    wanted: Vec<usize>,
    log: DrawLog,
}

#[derive(Default)]
pub struct Previewer {
    cache: Arc<Cache>,
    executor: PreviewExecutor,
    overrides: Overrides,
    parsed: Option<Arc<Parsed>>,
    /// The index of the entry last found by name, which the next search tries first.
    hint: usize,
}

impl Previewer {
    pub fn new(cache: Arc<Cache>) -> Self {
        Self { cache, ..Self::default() }
    }

    /// Previews what a run with these overrides gives.
    #[must_use]
    pub fn with_overrides(self, overrides: Overrides) -> Self {
        Self { overrides, parsed: None, ..self }
    }

    /// Uses the options' back end rather than the CPU. The first request opens it, and falls back
    /// to the CPU if it fails.
    #[must_use]
    pub fn on_backend_of(self, options: crate::run::Options) -> Self {
        Self { executor: PreviewExecutor::on(options), ..self }
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub fn preview(&mut self, request: &PreviewRequest) -> Result<Preview> {
        block_on(self.preview_async(request))
    }

    /// Previews a range of samples of one epoch.
    pub async fn preview_async(&mut self, request: &PreviewRequest) -> Result<Preview> {
        let parsed = self.parse(&request.graph_text())?;
        let port = parsed.port(&request.wire)?;
        let prepared = self.prepare_to_show(&parsed.checked, port, request.layouts).await?;
        let numbers = request.samples.clone().take_while(|&number| number < prepared.epoch_len());
        let places = numbers.map(|number| Some(Place { epoch: request.epoch, number })).collect();
        self.show(&prepared, port, places).await
    }

    /// Previews arbitrary samples, from any epochs.
    pub async fn pick(&mut self, graph: &GraphText, request: &PickRequest) -> Result<Preview> {
        let parsed = self.parse(graph)?;
        let port = parsed.tapped(&request.wire, request.tap)?;
        let prepared = self.prepare_to_show(&parsed.checked, port, request.layouts).await?;
        let places = request.picks.iter().map(|pick| prepared.find(pick, &mut self.hint)).collect();
        self.show(&prepared, port, places).await
    }

    async fn prepare_to_show(
        &mut self,
        checked: &Checked,
        port: PortId,
        layouts: bool,
    ) -> Result<Prepared> {
        let annotation_level = if layouts {
            AnnotationLevel::Layout(checked.owner(port))
        } else {
            AnnotationLevel::Losses
        };
        self.prepare(checked, vec![port], annotation_level).await
    }

    /// The compiled graph that gives these ports, and the epoch that a run would go through.
    async fn prepare(
        &mut self,
        checked: &Checked,
        ports: Vec<PortId>,
        annotation_level: AnnotationLevel,
    ) -> Result<Prepared> {
        // A run's epoch is as long as its longest reader, which need not be before these ports.
        let all = checked.outputs.iter().map(|&(_, port)| port).chain(ports.clone()).collect();
        let whole = CompiledGraph::new(checked.clone(), all, Processor::Cuda(0), Feeds::new());
        self.executor.open(&whole).await;
        let compiled =
            CompiledGraph::new(checked.clone(), ports, self.executor.processor(), Feeds::new());
        let mut compiled = self.open(compiled).await?;
        compiled.annotation_level(annotation_level);
        let whole = self.open(whole).await.ok();
        if let Some(whole) = &whole {
            compiled.copy_samplers_from(whole);
        }
        let epoch = Epoch {
            len: whole.as_ref().unwrap_or(&compiled).epoch_len() as u64,
            batch_size: checked.batch_size,
            shard: Shard::default(),
            last_batch: LastBatch::Partial,
        };
        Ok(Prepared { compiled, whole, epoch })
    }

    async fn open(&self, mut compiled: CompiledGraph) -> Result<CompiledGraph> {
        while let Some((id, open, args)) = compiled.unopened() {
            let reader = compiled.running().find(|node| node.id == id);
            let key = reader.map(CheckedNode::listing).unwrap_or_default();
            let kept = lock(&self.cache.listings).get(&key);
            let dataset = match kept {
                Some(dataset) => dataset,
                None => {
                    let listed = open(args, &*self.cache.storage).await;
                    let dataset = Arc::new(listed.map_err(|error| error.in_node(id))?);
                    lock(&self.cache.listings).put(key, dataset.clone(), 1);
                    dataset
                }
            };
            let used = compiled.fields_used(id, &dataset, false);
            dataset.refuse_errors_in(&used).map_err(|error| error.in_node(id))?;
            compiled.attach(dataset)?;
        }
        Ok(compiled)
    }

    async fn plan(&self, compiled: &CompiledGraph, group: Group) -> Result<Planned> {
        let (Group { spec, wanted }, log) = (group.narrowed(compiled), DrawLog::default());
        let files = compiled.read_files(&*self.cache.storage, &spec, None).await?;
        let early = async |stage: Plan| self.cache.run(&stage, &self.executor).await;
        let plan = Planner::new(compiled, &spec, &files).logging(&log).finish(early).await?;
        Ok(Planned { plan, spec, wanted, log })
    }

    async fn show(
        &self,
        Prepared { compiled, epoch, .. }: &Prepared,
        port: PortId,
        places: Vec<Option<Place>>,
    ) -> Result<Preview> {
        let wire = compiled.checked.port_ref(port);
        let mut preview = Preview {
            wire: wire.as_str().trim_end_matches(wire::DECODED).into(),
            epoch_len: epoch.len as usize,
            ..Preview::default()
        };
        let groups = groups(epoch, places.iter().flatten().copied());
        for part in self.show_groups(compiled, groups).await? {
            if preview.samples.is_empty() {
                preview.vocabulary = part.vocabulary;
            }
            preview.samples.extend(part.samples);
            preview.failures.extend(part.failures);
        }
        if wire.as_str().rsplit_once('.').is_some_and(|(_, port)| port == Layer::SEGMENTATION) {
            let format = compiled.datasets().find_map(|dataset| dataset.mask_format.as_ref());
            let ignore_index = format.map(|format| format.ignore_index as f64);
            preview.samples.iter_mut().for_each(|mask| annotate_with_itself(mask, ignore_index));
        }
        match preview.failures.first() {
            Some(first) if preview.samples.is_empty() => Err(Error::failed(&first.message)),
            _ => Ok(Preview { places, ran_on: self.executor.backend(), ..preview }),
        }
    }

    /// Previews the groups. The CPU runs them in parallel, as each may have only one sample.
    async fn show_groups(
        &self,
        compiled: &CompiledGraph,
        groups: Vec<Group>,
    ) -> Result<Vec<Preview>> {
        #[cfg(not(target_arch = "wasm32"))]
        if self.executor.processor() == Processor::Cpu {
            let show = |group| Ok(block_on(self.show_group(compiled, group)));
            return pasteup_ir::parallel::map_in_parallel(groups, show);
        }
        let mut parts = Vec::new();
        for group in groups {
            parts.push(self.show_group(compiled, group).await);
        }
        Ok(parts)
    }

    async fn show_group(&self, compiled: &CompiledGraph, group: Group) -> Preview {
        let mut part = Preview::default();
        let Err(error) = self.gather(compiled, group.clone(), &mut part).await else { return part };
        // One bad file should not hide its neighbours, unless they are mixed with it.
        let is_shared = compiled.mixes_samples() || group.wanted.len() == 1;
        for (single, &slot) in group.singles().zip(&group.wanted) {
            let outcome = match is_shared {
                true => Err(error.clone()),
                false => self.gather(compiled, single, &mut part).await,
            };
            let (epoch, slot) = (group.spec.epoch, &group.spec.slots[slot]);
            part.failures.extend(outcome.err().map(|error| PreviewFailure {
                epoch,
                number: slot.position as usize,
                source: compiled.source(epoch, slot),
                message: error.to_string(),
            }));
        }
        part
    }

    async fn gather(
        &self,
        compiled: &CompiledGraph,
        group: Group,
        part: &mut Preview,
    ) -> Result<()> {
        let run = async |plan: &Plan| self.cache.run(plan, &self.executor).await;
        gather::samples(compiled, self.plan(compiled, group).await?, run, part).await
    }
}

/// Overlays a segmentation mask on itself, because class numbers look almost black as pixels.
fn annotate_with_itself(mask: &mut PreviewSample, ignore_index: Option<f64>) {
    let segmentation = Some(Pixels { info: mask.info.clone(), bytes: mask.bytes.clone() });
    mask.annotations =
        Some(PreviewAnnotations { segmentation, ignore_index, ..PreviewAnnotations::default() });
}
