//! The messages between the debugger's panel and its worker.

use pasteup_runtime::debug::{Step, Summary};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Goes to the start of a batch. `batch` is clamped to the epoch's last.
    Seek {
        epoch: u32,
        batch: u64,
    },
    /// Steps until this many nodes have run.
    StepTo(usize),
    /// Steps until the next node has a breakpoint. With `leaves`, the node that it is paused at
    /// runs even if it has one.
    Continue {
        breakpoints: BTreeSet<String>,
        leaves: bool,
    },
    ValueQuery(ValueQuery),
    /// Replaces a wire's value for one sample, or for all if `sample` is `None`.
    Replace {
        wire: String,
        sample: Option<usize>,
        with: ReplacementSource,
    },
    Redraw {
        node: String,
        sample: Option<usize>,
        name: String,
        values: Vec<f64>,
    },
    /// Saves one sample's value as PNG or npy, by the file's extension.
    Save {
        wire: String,
        sample: usize,
        file: PathBuf,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ReplacementSource {
    Formula(String),
    File(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ValueQuery {
    pub node: String,
    /// The wire whose values are wanted, or `None` if there is no array to show.
    pub wire: Option<String>,
    pub samples: Range<usize>,
    /// The sample whose draws are wanted.
    pub sample: usize,
    /// The version of the [`Status`] that this request refers to.
    pub version: u64,
}

/// A node that has run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub step: Step,
    pub summaries: Vec<Summary>,
}

/// The state of the paused batch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Status {
    /// Incremented at each change.
    pub version: u64,
    pub epoch: u32,
    pub batch: u64,
    pub batches: u64,
    pub backend: String,
    /// The files of the batch's samples, then of their partners from the data set.
    pub sources: Vec<String>,
    /// All nodes that run, in execution order. The first `rows.len()` of them have run.
    pub nodes: Vec<String>,
    pub rows: Vec<Row>,
    pub replaced: Vec<String>,
    /// Why the next node did not run, or why the outputs can't be given.
    pub failure: Option<String>,
}

impl Status {
    pub fn next_node(&self) -> Option<&str> {
        self.nodes.get(self.rows.len()).map(String::as_str)
    }

    pub fn row(&self, node: &str) -> Option<&Row> {
        self.rows.iter().find(|row| row.step.node == node)
    }

    /// The first node that produced a NaN, and the summary of the wire that has it.
    pub fn first_nan(&self) -> Option<(&str, &Summary)> {
        self.rows.iter().find_map(|row| {
            let summary = row.summaries.iter().find(|summary| !summary.with_nan.is_empty())?;
            Some((row.step.node.as_str(), summary))
        })
    }
}

/// Whether a value is an image: only an image's shape text ends in a layout, such as HWC.
pub fn is_image(summary: &Summary) -> bool {
    summary.shape.ends_with(['C', 'W'])
}
