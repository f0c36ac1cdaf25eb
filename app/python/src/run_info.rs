//! What a run knows before its first batch.

use pasteup::{Classes, EpochLayout, OutputInfo, Pipeline};
use pyo3::prelude::*;
use std::collections::BTreeMap;

#[pyclass(frozen)]
#[derive(Clone)]
pub struct RunInfo {
    #[pyo3(get)]
    backend: String,
    #[pyo3(get)]
    notes: Vec<String>,
    /// Each output's name, and whether the graph gives all its samples one shape.
    #[pyo3(get)]
    outputs: Vec<(String, bool)>,
    /// The outputs that have a reader's label.
    #[pyo3(get)]
    labels: Vec<String>,
    /// For each output of object or pixel classes, a padding value that is not a class.
    #[pyo3(get)]
    no_class: BTreeMap<String, f64>,
    #[pyo3(get)]
    classes: Vec<String>,
    #[pyo3(get)]
    seed: u64,
    #[pyo3(get)]
    listing_hash: u64,
    epoch: EpochLayout,
}

impl RunInfo {
    pub fn of(pipeline: &Pipeline) -> Self {
        let (mut outputs, mut labels, mut no_class) = (Vec::new(), Vec::new(), BTreeMap::new());
        for OutputInfo { name, is_uniform, classes, .. } in pipeline.outputs() {
            outputs.push((name.clone(), is_uniform));
            match classes {
                Some(Classes::Label) => labels.push(name),
                Some(Classes::Instances) => no_class.extend([(name, -1.0)]),
                Some(Classes::Pixels { ignore_index }) => no_class.extend([(name, ignore_index)]),
                _ => {}
            }
        }
        Self {
            backend: pipeline.backend().to_string(),
            notes: pipeline.notes().into(),
            outputs,
            labels,
            no_class,
            classes: pipeline.classes().into_iter().map(str::to_owned).collect(),
            seed: pipeline.seed(),
            listing_hash: pipeline.listing_hash(),
            epoch: pipeline.epoch_layout(),
        }
    }
}

#[pymethods]
impl RunInfo {
    /// The samples in an epoch, over all shards.
    #[getter]
    fn samples(&self) -> u64 {
        self.epoch.samples()
    }

    /// This shard's samples, padding included.
    #[getter]
    fn slots(&self) -> u64 {
        self.epoch.slots()
    }

    #[getter]
    fn batches(&self) -> u64 {
        self.epoch.batches_from(0)
    }

    #[getter]
    fn batch_size(&self) -> usize {
        self.epoch.batch_size()
    }

    #[getter]
    fn shards(&self) -> usize {
        self.epoch.shards()
    }

    #[getter]
    fn in_blocks(&self) -> bool {
        self.epoch.is_in_blocks()
    }

    /// The number of batches left in an epoch after `sample` samples.
    fn batches_from(&self, sample: u64) -> u64 {
        self.epoch.batches_from(sample)
    }

    /// The epoch positions of this shard's batch at offset `sample`. Padding has the position of
    /// the sample that it repeats.
    fn positions(&self, sample: u64) -> Vec<u64> {
        self.epoch.batch_at(sample)
    }
}
