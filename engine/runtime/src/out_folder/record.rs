//! The record that a run keeps in its folder, so that `--resume` can check that it is the same run.

use super::atomic;
use super::claim::cannot;
use crate::output::Format;
use crate::run::{Options, Pipeline};
use pasteup_compiler::graph::Graph;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::Escape;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

pub const RECORD: &str = pasteup_data::RUN_RECORD;
const VERSION: u32 = 1;
const BATCH_SIZE: &str = "--batch-size";

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// An earlier run's files may still be there.
    Clearing,
    Writing,
    Finished,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    pub stage: Stage,
    /// The graph's text, without its layout and comments.
    graph: String,
    /// The other settings that affect the output, by their names in error messages.
    settings: BTreeMap<String, String>,
    data: String,
    /// The subfolders that have a file for each sample.
    pub folders: Vec<String>,
}

/// A graph's canonical text, without the comments, layout and node order that don't affect results.
fn meaning(graph: &Graph) -> String {
    let mut graph = graph.clone().without_comments();
    graph.layout = Default::default();
    graph.nodes.sort_keys();
    graph.to_string()
}

fn fingerprint(pipeline: &Pipeline) -> String {
    format!("{:016x}", pipeline.fingerprint())
}

impl Record {
    pub fn of(graph: &Graph, options: &Options, format: Format, pipeline: &Pipeline) -> Self {
        let (overrides, epoch) = (options.overrides(), pipeline.epoch());
        let settings = [
            ("--format", format!("{format:?}")),
            ("--backend", pipeline.backend().to_string()),
            ("--seed", overrides.seed.unwrap_or(graph.seed).to_string()),
            (BATCH_SIZE, epoch.batch_size.to_string()),
            ("--shard", format!("{}/{}", epoch.shard.index, epoch.shard.count)),
            ("--last-batch", format!("{:?}", epoch.last_batch)),
            ("the number of batches", pipeline.total_batches().to_string()),
        ];
        let settings = settings.map(|(name, value)| (name.to_owned(), value.to_lowercase()));
        let variables = overrides.variables.iter();
        let variables = variables.map(|(name, value)| (format!("--set {name}"), value.to_string()));
        Self {
            version: VERSION,
            stage: Stage::Clearing,
            graph: meaning(graph),
            settings: settings.into_iter().chain(variables).collect(),
            folders: Vec::new(),
            data: fingerprint(pipeline),
        }
    }

    pub fn batch_size(&self) -> u64 {
        self.settings.get(BATCH_SIZE).and_then(|size| size.parse().ok()).unwrap_or(0)
    }

    pub fn has_data_of(&self, pipeline: &Pipeline) -> bool {
        self.data == fingerprint(pipeline)
    }

    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(RECORD);
        let bytes = match std::fs::read(&path) {
            Err(_) if !path.exists() => return Ok(None),
            bytes => bytes.map_err(|cause| cannot("read", &path, cause))?,
        };
        match serde_json::from_slice::<Self>(&bytes) {
            Ok(record) if record.version == VERSION => Ok(Some(record)),
            _ => Err(Error::invalid(format!(
                "{} is damaged, or from a newer pasteup; pass --overwrite to start again",
                path.escaped()
            ))),
        }
    }

    pub fn write(&mut self, folder: &Path, stage: Stage) -> Result<()> {
        self.stage = stage;
        atomic::write(&folder.join(RECORD), |file| Ok(serde_json::to_writer_pretty(file, self)?))
    }

    /// Refuses to resume an `earlier` run whose graph, data or settings differ.
    pub fn continues(&self, earlier: &Self, folder: &Path) -> Result<()> {
        let names = earlier.settings.keys().chain(self.settings.keys());
        let mut changes = names.filter_map(|name| {
            let [old, new] =
                [earlier, self].map(|of| of.settings.get(name).map_or("not given", |it| it));
            (old != new).then(|| format!("{name} was {old}, and is {new}"))
        });
        // Reparse the earlier graph, as another release may format it differently.
        let change = if !earlier.graph.parse().is_ok_and(|graph| meaning(&graph) == self.graph) {
            "the graph has changed".to_owned()
        } else if earlier.data != self.data {
            "the data set has changed".to_owned()
        } else if let Some(change) = changes.next() {
            change
        } else {
            return Ok(());
        };
        Err(Error::invalid(format!(
            "--resume can't go on from the run in {}, as {change}; undo that, or pass --overwrite to start again",
            folder.escaped()
        )))
    }
}
