//! What the panel and the thread that steps say to each other.

use pasteup_runtime::debug::{Step, Summary};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Goes to the start of a batch, or of the epoch's last if there are fewer.
    Seek {
        epoch: u32,
        batch: u64,
    },
    /// Steps until this many nodes have run.
    StepTo(usize),
    /// Steps until the next node is one of these. `leaves` passes over the one that it is paused at.
    Continue {
        breakpoints: BTreeSet<String>,
        leaves: bool,
    },
    Look(Look),
    /// No sample stands for all.
    Replace {
        wire: String,
        sample: Option<usize>,
        with: With,
    },
    Redraw {
        node: String,
        sample: Option<usize>,
        name: String,
        values: Vec<f64>,
    },
    /// As PNG or npy, as the suffix says.
    Save {
        wire: String,
        sample: usize,
        file: PathBuf,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum With {
    Formula(String),
    File(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Look {
    pub node: String,
    /// `None` where there is no array to show.
    pub wire: Option<String>,
    pub samples: Range<usize>,
    /// The one whose draws are wanted.
    pub sample: usize,
    /// That of the [`Status`] which it is about.
    pub version: u64,
}

/// A node that has run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub step: Step,
    pub summaries: Vec<Summary>,
}

/// Where the batch stands.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Status {
    /// It rises with each change.
    pub version: u64,
    pub epoch: u32,
    pub batch: u64,
    pub batches: u64,
    pub backend: String,
    /// The files of the batch's samples, then of their partners from the data set.
    pub sources: Vec<String>,
    /// All that run, in their order. The first have `rows`.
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

    /// The first node that gives a NaN, and its wire that has it.
    pub fn first_nan(&self) -> Option<(&str, &Summary)> {
        self.rows.iter().find_map(|row| {
            let summary = row.summaries.iter().find(|summary| !summary.with_nan.is_empty())?;
            Some((row.step.node.as_str(), summary))
        })
    }
}

/// Only an image's shape ends in a layout.
pub fn is_image(summary: &Summary) -> bool {
    summary.shape.ends_with(['C', 'W'])
}
