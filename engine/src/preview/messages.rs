//! What the designer and the engine say to each other. Both serialise, because in a browser the
//! engine lives in a worker.

use super::LayoutView;
use crate::annotation::{Instance, Loss, Vocabulary};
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
    /// Whether to say how each sample was pasted, if the wire's own node pasted it.
    pub layouts: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    /// How many samples an epoch has.
    pub epoch_len: usize,
    pub ran_on: RanOn,
    /// What the samples' classes and keypoints mean.
    pub vocabulary: Vocabulary,
    pub samples: Vec<PreviewSample>,
    /// The samples that are missing from `samples`.
    pub failures: Vec<PreviewFailure>,
}

/// The back end that computed a preview.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum RanOn {
    #[default]
    Cpu,
    Cuda,
    Wgpu,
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
    /// Exactly what a run on the same back end gives, in native byte order. An undecoded file is shown as
    /// `Decode` would give it.
    pub bytes: Vec<u8>,
    pub notes: Option<PreviewNotes>,
    pub layout: Option<LayoutView>,
}

/// An array with its bytes in native order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pixels {
    pub info: TensorInfo,
    pub bytes: Vec<u8>,
}

/// A sample's annotations, in its own pixels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PreviewNotes {
    pub instances: Vec<Instance>,
    /// Those that the latest step lost, whole, where they would have been.
    pub lost: Vec<(Instance, Loss)>,
    /// The classes of the whole picture, each with its share.
    pub classes: Vec<(u32, f32)>,
    /// A class for each pixel, at the picture's size or a multiple of it.
    pub segmentation: Option<Pixels>,
}
