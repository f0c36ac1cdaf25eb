//! A run's batches as files, for a folder or for a browser's download.

pub mod labels;
mod normalizing;
mod writer;

pub use writer::*;

use crate::run::{Batch, Options};
use pasteup_compiler::graph::Graph;
use serde::{Deserialize, Serialize};

const FALLBACK: &str =
    "some samples are past the limits of this GPU, so the CPU does their steps, which is slower";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    pub backend: String,
    pub threads: usize,
    pub total_samples: u64,
    pub samples: u64,
    pub batches: u64,
    /// How many of the samples are padding.
    pub padding: u64,
    /// See [`Batch::fallbacks`].
    pub fallbacks: u64,
    pub notes: Vec<String>,
    /// How many files have been skipped, and the error messages of the latest batch's.
    pub skipped: u64,
    pub newly_skipped: Vec<String>,
    /// How many samples the resumed run had already written, and whether it had finished.
    pub resumed: u64,
    pub was_finished: bool,
    /// Whether a failed run can't be resumed, because its data set has changed.
    pub has_changed_data: bool,
}

impl Progress {
    pub fn count(&mut self, batch: &Batch) {
        self.batches += 1;
        if batch.fallbacks() > 0 && self.fallbacks == 0 {
            self.notes.push(FALLBACK.to_owned());
        }
        self.fallbacks += batch.fallbacks() as u64;
        self.skipped += batch.skipped().len() as u64;
        self.newly_skipped = batch.skipped().iter().map(|file| file.message.clone()).collect();
        self.samples += batch.samples().len() as u64;
        self.padding += batch.samples().iter().filter(|sample| sample.padding).count() as u64;
    }
}

/// Adapts a graph and its options to the output format. Returns a note for each change to the
/// graph.
pub fn adapt(graph: &mut Graph, options: Options, format: Format) -> (Options, Vec<String>) {
    let notes = match format {
        Format::Npy => Vec::new(),
        _ => normalizing::remove_normalization(graph, options.overrides()),
    };
    (if format.summary().is_some() { options.exporting() } else { options }, notes)
}
