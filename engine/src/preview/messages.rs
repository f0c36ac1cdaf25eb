//! What the designer and the engine say to each other. Both serialise, because in a browser the
//! engine lives in a worker.

use crate::tensor::TensorInfo;
use serde::{Deserialize, Serialize};
use std::{ops::Range, path::PathBuf};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PreviewRequest {
    /// The graph, as RON.
    pub graph: String,
    /// Where its relative paths start.
    pub folder: PathBuf,
    /// What to show: `node` or `node.port`.
    pub wire: String,
    pub epoch: u32,
    /// Which of the epoch's samples, in the order that a run gives them. May reach past its end.
    pub samples: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    /// How many samples an epoch has.
    pub epoch_len: usize,
    pub samples: Vec<PreviewSample>,
    /// The samples that are missing from `samples`.
    pub failures: Vec<PreviewFailure>,
}

/// A sample at which a run would stop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PreviewFailure {
    pub number: usize,
    pub source: String,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PreviewSample {
    /// The sample's number in its epoch.
    pub number: usize,
    /// Its file, relative to the data set; empty without a reader.
    pub source: String,
    pub info: TensorInfo,
    /// Exactly what a run on the CPU gives, in native byte order. An undecoded file is shown as
    /// `Decode` would give it.
    pub bytes: Vec<u8>,
}
