//! What a run knows before its first batch.

use pasteup::{Pipeline, Position};
use pasteup_engine::plan::{Classes, Epoch};
use pyo3::prelude::*;
use std::collections::BTreeMap;

#[pyclass(frozen)]
#[derive(Clone)]
pub struct Facts {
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
    /// For the outputs with the classes of objects or pixels, a number that is no class.
    #[pyo3(get)]
    no_class: BTreeMap<String, f64>,
    #[pyo3(get)]
    classes: Vec<String>,
    #[pyo3(get)]
    seed: u64,
    #[pyo3(get)]
    listing_hash: u64,
    pub epoch: Epoch,
}

impl Facts {
    pub fn of(pipeline: &Pipeline) -> Self {
        let outputs = pipeline.uniform_outputs();
        let (mut labels, mut no_class) = (Vec::new(), BTreeMap::new());
        for ((name, _), classes) in outputs.iter().cloned().zip(pipeline.class_outputs()) {
            match classes {
                Some(Classes::Label) => labels.push(name),
                Some(Classes::Instances) => no_class.extend([(name, -1.0)]),
                Some(Classes::Pixels { ignore_index }) => no_class.extend([(name, ignore_index)]),
                None => {}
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
            epoch: pipeline.epoch(),
        }
    }
}

#[pymethods]
impl Facts {
    /// Over all shards.
    #[getter]
    fn samples(&self) -> u64 {
        self.epoch.len
    }

    /// This shard's samples, padding included.
    #[getter]
    fn slots(&self) -> u64 {
        self.epoch.slots()
    }

    #[getter]
    fn batches(&self) -> u64 {
        self.epoch.batches()
    }

    #[getter]
    fn batch_size(&self) -> usize {
        self.epoch.batch_size
    }

    #[getter]
    fn shards(&self) -> usize {
        self.epoch.shard.count
    }

    #[getter]
    fn in_blocks(&self) -> bool {
        self.epoch.shard.in_blocks
    }

    /// The batches that are left of an epoch after so many samples.
    fn batches_from(&self, sample: u64) -> u64 {
        self.epoch.batches_from(sample)
    }

    /// Those of this shard's batch after so many samples. Padding has that of what it repeats.
    fn positions(&self, sample: u64) -> Vec<u64> {
        let slots = self.epoch.batch_at(Position { epoch: 0, sample }).slots;
        slots.iter().map(|slot| slot.position % self.epoch.len).collect()
    }
}
