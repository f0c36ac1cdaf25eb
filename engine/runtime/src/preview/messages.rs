//! The preview requests and replies between the designer and the engine. They serialise, because in
//! a browser the engine lives in a worker.

use super::{LayoutView, NodeDraws};
use pasteup_compiler::graph::PortRef;
use pasteup_ir::annotation::{Annotations, Instance, Layer, Loss, Vocabulary};
use pasteup_ir::error::Result;
use pasteup_ir::tensor::{Tensor, TensorInfo};
use serde::{Deserialize, Serialize};
use std::{ops::Range, path::PathBuf};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PreviewRequest {
    /// The graph, as RON.
    pub graph: String,
    /// The folder that the graph's relative paths start from.
    pub folder: PathBuf,
    /// What to show: `node` or `node.port`.
    pub wire: PortRef,
    pub epoch: u32,
    /// Which of the epoch's samples, in the order that a run gives them. May reach past its end.
    pub samples: Range<usize>,
    /// Whether to include each sample's paste layout, if the wire's own node pasted it.
    pub layouts: bool,
}

impl PreviewRequest {
    pub fn graph_text(&self) -> GraphText {
        GraphText { ron: self.graph.clone(), folder: self.folder.clone(), allows_code: false }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GraphText {
    pub ron: String,
    /// The folder that the graph's relative paths start from.
    pub folder: PathBuf,
    /// Whether its Python and CUDA code may run.
    pub allows_code: bool,
}

/// A sample of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub epoch: u32,
    /// Its number in the epoch, in the order that a run gives them.
    pub number: usize,
}

/// Identifies a file of the data set. Without a reader, a sample number means the same in every
/// epoch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Anchor {
    /// The file that this sample is read from.
    At(Place),
    /// By its name, relative to the data set.
    Named(String),
    /// By its index in the data set.
    Listed(usize),
}

/// The sample that a run makes of a file in an epoch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pick {
    pub anchor: Anchor,
    pub epoch: u32,
}

impl From<Place> for Pick {
    fn from(place: Place) -> Self {
        Self { anchor: Anchor::At(place), epoch: place.epoch }
    }
}

/// Which value to show: the wire's, or one upstream of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tap {
    #[default]
    Wire,
    /// At the main input of the wire's node.
    Input,
    /// As far back as main inputs lead, which for a photograph is just after it is decoded.
    Original,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PickRequest {
    /// `node` or `node.port`.
    pub wire: PortRef,
    pub tap: Tap,
    pub picks: Vec<Pick>,
    /// Whether to include each sample's paste layout, if the wire's own node pasted it.
    pub layouts: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    /// The wire that was tapped.
    pub wire: PortRef,
    /// How many samples an epoch has.
    pub epoch_len: usize,
    /// Where each pick was found, if it was.
    pub places: Vec<Option<Place>>,
    pub ran_on: crate::run::Backend,
    /// What the samples' classes and keypoints mean.
    pub vocabulary: Vocabulary,
    pub samples: Vec<PreviewSample>,
    /// The samples that are missing from `samples`.
    pub failures: Vec<PreviewFailure>,
}

impl Preview {
    /// Wraps samples that a previewer didn't make, so that the preview panels can show them.
    pub fn of(samples: Vec<PreviewSample>, vocabulary: Vocabulary) -> Self {
        let places = samples.iter().map(|sample| Some(sample.place())).collect();
        Self { epoch_len: samples.len(), places, vocabulary, samples, ..Self::default() }
    }
}

/// A sample at which a run would stop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PreviewFailure {
    pub epoch: u32,
    pub number: usize,
    pub source: String,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PreviewSample {
    pub epoch: u32,
    /// The sample's number in its epoch.
    pub number: usize,
    /// Its file, relative to the data set; empty without a reader.
    pub source: String,
    pub info: TensorInfo,
    /// Exactly what a run on the same back end gives, in native byte order. An undecoded file is shown as
    /// `Decode` would give it.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    pub annotations: Option<PreviewAnnotations>,
    pub layout: Option<LayoutView>,
    /// The black and white of each channel, as far as they are known.
    pub levels: Vec<[f32; 2]>,
    pub draws: Vec<NodeDraws>,
}

impl PreviewSample {
    /// A bare array, with no source, annotations or draws.
    pub fn of(info: TensorInfo, bytes: Vec<u8>) -> Self {
        let (source, levels, draws) = Default::default();
        Self {
            epoch: 0,
            number: 0,
            source,
            info,
            bytes,
            annotations: None,
            layout: None,
            levels,
            draws,
        }
    }

    pub fn place(&self) -> Place {
        Place { epoch: self.epoch, number: self.number }
    }
}

impl PreviewFailure {
    pub fn place(&self) -> Place {
        Place { epoch: self.epoch, number: self.number }
    }
}

/// An array with its bytes in native order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pixels {
    pub info: TensorInfo,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

impl Pixels {
    /// Copies the values, from a GPU if they are on one.
    pub fn of(tensor: &Tensor) -> Result<Self> {
        Ok(Self { info: tensor.info().clone(), bytes: tensor.bytes()?.into_owned() })
    }
}

/// A sample's annotations, in its own pixels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PreviewAnnotations {
    pub instances: Vec<Instance>,
    /// The instances that the latest node dropped, unclipped, where they would have been.
    pub lost: Vec<(Instance, Loss)>,
    /// Whether the instances' boxes are drawn as oriented boxes.
    pub has_oriented_boxes: bool,
    /// The classes of the whole image, each with its fraction.
    pub classes: Vec<(u32, f32)>,
    /// A class for each pixel, at the image's size or a multiple of it.
    pub segmentation: Option<Pixels>,
    /// The segmentation's value that is no class.
    pub ignore_index: Option<f64>,
}

impl PreviewAnnotations {
    pub fn of(annotations: &Annotations, segmentation: Option<Pixels>) -> Self {
        let fractions =
            (0..).zip(annotations.class_weights()).filter(|&(_, fraction)| fraction > 0.0);
        Self {
            instances: annotations.instances.clone(),
            lost: annotations.lost.clone(),
            has_oriented_boxes: annotations.has_oriented_boxes,
            classes: fractions.map(|(class, fraction)| (class, fraction as f32)).collect(),
            segmentation,
            ignore_index: annotations.layer(Layer::SEGMENTATION).map(|layer| layer.fill),
        }
    }
}
