//! Class and size statistics over many samples, as they are read and as they reach a wire. The
//! samples are only planned, so no pixel is computed unless an argument depends on pixels.

use super::picks::{Group, groups};
use super::{GraphText, Place, Planned, Previewer, Tap};
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::ops::AnnotationLevel;
use pasteup_compiler::plan::CompiledGraph;
use pasteup_compiler::schema::Carries;
use pasteup_ir::annotation::{Annotations, Vocabulary};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::random::Key;
use pasteup_ir::tensor::{Layout, TensorInfo};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::AddAssign;

/// About how many samples one step takes.
const STEP: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DatasetStatsRequest {
    pub wire: PortRef,
    pub epoch: u32,
    /// The step to count, from 0. Steps cover the epoch in random order, so that a few are
    /// representative.
    pub step: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DatasetStats {
    pub epoch_len: usize,
    /// How many samples are counted.
    pub samples: usize,
    /// How many more were left out, because a run would stop at them.
    pub failed: usize,
    pub vocabulary: Vocabulary,
    pub before: Tally,
    pub after: Tally,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// By class, the number of non-crowd objects, or else of images; a mixed image counts
    /// fractionally.
    pub classes: BTreeMap<u32, f64>,
    /// Image counts, by height and width.
    pub sizes: BTreeMap<[usize; 2], usize>,
    /// Object counts, binned by the square root of their box's area.
    pub boxes: BTreeMap<u32, usize>,
}

fn add_all<K: Ord, V: AddAssign + Default>(
    sums: &mut BTreeMap<K, V>,
    more: impl IntoIterator<Item = (K, V)>,
) {
    more.into_iter().for_each(|(key, count)| *sums.entry(key).or_default() += count);
}

impl Tally {
    /// Bin `n` starts at `2^(n / BINS_PER_OCTAVE)` pixels. Bin 0 also has all smaller boxes.
    pub const BINS_PER_OCTAVE: f64 = 2.0;

    fn count(&mut self, info: &TensorInfo, annotations: Option<&Annotations>) {
        if info.layout != Layout::Plain {
            add_all(&mut self.sizes, [([info.extent().height, info.extent().width], 1)]);
        }
        let Some(annotations) = annotations else { return };
        add_all(
            &mut self.classes,
            (0..).zip(annotations.class_weights()).filter(|&(_, fraction)| fraction > 0.0),
        );
        for instance in annotations.instances.iter().filter(|instance| !instance.is_crowd) {
            let bounds = instance.outline.bounds();
            let side = f64::from(bounds.width() * bounds.height()).sqrt();
            add_all(&mut self.classes, [(instance.class, 1.0)]);
            add_all(&mut self.boxes, [((side.log2() * Self::BINS_PER_OCTAVE) as u32, 1)]);
        }
    }

    fn add(&mut self, other: Self) {
        add_all(&mut self.classes, other.classes);
        add_all(&mut self.sizes, other.sizes);
        add_all(&mut self.boxes, other.boxes);
    }
}

impl DatasetStats {
    pub fn is_complete(&self) -> bool {
        self.samples + self.failed >= self.epoch_len
    }

    /// Merges in the statistics of another step.
    pub fn add(&mut self, step: Self) {
        self.epoch_len = step.epoch_len;
        self.samples += step.samples;
        self.failed += step.failed;
        if self.vocabulary.categories.is_empty() {
            self.vocabulary = step.vocabulary;
        }
        self.before.add(step.before);
        self.after.add(step.after);
    }
}

impl Previewer {
    pub async fn dataset_stats(
        &mut self,
        graph: &GraphText,
        request: &DatasetStatsRequest,
    ) -> Result<DatasetStats> {
        let parsed = self.parse(graph)?;
        let ports = [Tap::Original, Tap::Wire].map(|tap| parsed.tapped(&request.wire, tap));
        let ports = ports.into_iter().collect::<Result<Vec<_>>>()?;
        if ports
            .last()
            .is_some_and(|&port| parsed.checked.types[port].carries() == Carries::Numbers)
        {
            fail!("{:?} carries numbers; pick a node or an output that gives images", request.wire);
        }
        let prepared = self.prepare(&parsed.checked, ports, AnnotationLevel::Annotations).await?;
        let (compiled, len) = (&prepared.compiled, prepared.epoch_len());

        // A graph that mixes samples plans whole batches, so count whole batches.
        let unit = if compiled.mixes_samples() { prepared.epoch.batch_size } else { 1 };
        let (units, each) = (len.div_ceil(unit), STEP.div_ceil(unit));
        let numbers =
            (0..units).skip(request.step.saturating_mul(each)).take(each).flat_map(|turn| {
                let first = Key::new(0).shuffled(turn as u64, units as u64) as usize * unit;
                first..len.min(first + unit)
            });
        let places = numbers.map(|number| Place { epoch: request.epoch, number });

        let mut dataset_stats = DatasetStats { epoch_len: len, ..DatasetStats::default() };
        for group in groups(&prepared.epoch, places) {
            if self.count(compiled, group.clone(), &mut dataset_stats).await.is_ok() {
                continue;
            }
            for single in group.singles() {
                let failed =
                    unit > 1 || self.count(compiled, single, &mut dataset_stats).await.is_err();
                dataset_stats.failed += usize::from(failed);
            }
        }
        Ok(dataset_stats)
    }

    async fn count(
        &self,
        compiled: &CompiledGraph,
        group: Group,
        dataset_stats: &mut DatasetStats,
    ) -> Result<()> {
        let Planned { plan, wanted, .. } = self.plan(compiled, group).await?;
        dataset_stats.samples += wanted.len();
        for (output, tally) in
            plan.outputs.iter().zip([&mut dataset_stats.before, &mut dataset_stats.after])
        {
            for &slot in &wanted {
                let annotations = output.annotations[slot].as_deref();
                tally.count(&plan.jobs[output.jobs[slot]].output, annotations);
                if let Some(annotations) =
                    annotations.filter(|_| dataset_stats.vocabulary.categories.is_empty())
                {
                    dataset_stats.vocabulary.clone_from(&annotations.vocabulary);
                }
            }
        }
        Ok(())
    }
}
