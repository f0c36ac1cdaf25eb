//! A run's batches as files, for a folder or for a browser's download.

pub mod labels;
mod normalizing;
mod writer;

pub use writer::*;

use crate::{Batch, Graph, Options};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    pub backend: String,
    pub threads: usize,
    pub total_samples: u64,
    pub samples: u64,
    pub batches: u64,
    /// How many of the samples are padding.
    pub padding: u64,
    pub notes: Vec<String>,
}

impl Progress {
    pub fn count(&mut self, batch: &Batch) {
        self.batches += 1;
        self.samples += batch.samples().len() as u64;
        self.padding += batch.samples().iter().filter(|sample| sample.padding).count() as u64;
    }
}

/// Makes a run give what the format holds. The notes say what was changed in the graph.
pub fn adapt(graph: &mut Graph, options: Options, format: Format) -> (Options, Vec<String>) {
    let notes = match format {
        Format::Npy => Vec::new(),
        _ => normalizing::leave_out(graph, options.overrides()),
    };
    (if format.summary().is_some() { options.annotated() } else { options }, notes)
}
