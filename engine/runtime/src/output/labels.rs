//! The label files of `--format coco` and `--format yolo`.

use super::Sink;
use crate::run::Batch;
use pasteup_compiler::graph::Graph;
use pasteup_data::{coco, yolo};
use pasteup_ir::annotation::{Instance, Vocabulary};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::tensor::Tensor;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

/// The folders of an export's images and of its YOLO rows.
pub const IMAGES: &str = "images";
pub const ROWS: &str = "labels";

/// The label file at the top of an export, and the prefix that shows that a run wrote it.
#[derive(Clone, Copy)]
pub struct LabelFile {
    pub name: &'static str,
    pub signature: &'static str,
}

pub const COCO: LabelFile = LabelFile { name: "instances.json", signature: coco::SIGNATURE };
pub const YOLO: LabelFile = LabelFile { name: "data.yaml", signature: yolo::SIGNATURE };

const NO_VALIDATION: &str =
    "`val` in data.yaml is empty; before training, name images that the export was not made from";
const NO_CROWDS: &str = "YOLO has no crowds, so they are left out; --format coco keeps them";
const NO_OUTLINES: &str =
    "YOLO's pose rows have no outlines, so those are left out; --format coco keeps them";
const NO_OWN_BOXES: &str = "YOLO's polygon rows have no boxes, so one that differs from its \
    outline's bounds is left out; --format coco keeps it";

const ONLY_ORIENTED: &str = "the graph takes oriented boxes, so the rows have those, and no \
    outlines or keypoints; --format coco keeps them";

pub struct Labels {
    /// The output that is saved.
    pub output: String,
    vocabulary: Arc<Vocabulary>,
    /// The COCO file being built; `None` for YOLO.
    coco: Option<coco::Export>,
}

impl Labels {
    /// Chooses the first output that is an image with annotations to export.
    pub fn new(first: &Batch, coco: Option<coco::Export>) -> Result<Self> {
        let annotated =
            first.outputs().find_map(|(name, _)| Some((name, first.annotations(name, 0)?)));
        // An image with regions has a class label, not objects.
        match annotated.filter(|(_, annotations)| annotations.regions.is_empty()) {
            Some((name, annotations)) => Ok(Self {
                output: name.to_owned(),
                vocabulary: annotations.vocabulary.clone(),
                coco,
            }),
            None => Err(Error::invalid(
                "no output is an image with objects, which --format coco and yolo save; read it \
                 with CocoReader, YoloReader or VocReader, or pass --format png, which saves \
                 masks and class labels too",
            )),
        }
    }

    /// Adds the labels of one slot, whose files are called `stem`.
    pub fn add(
        &mut self,
        sink: &mut impl Sink,
        stem: &str,
        batch: &Batch,
        slot: usize,
        image: &Tensor,
    ) -> Result<()> {
        let (annotations, extent) = (batch.annotations(&self.output, slot), image.info().extent());
        let Some(annotations) =
            annotations.filter(|annotations| annotations.vocabulary == self.vocabulary)
        else {
            return Err(Error::failed(format!(
                "output {:?}: its samples don't all have the same categories; export one data set at a time",
                self.output
            )));
        };
        annotations.check_keypoint_sides()?;
        let size = [extent.height, extent.width];
        let Some(coco) = &mut self.coco else {
            let path = Path::new(ROWS).join(format!("{stem}.txt"));
            return sink.write(&path, yolo::rows(annotations, size).as_bytes());
        };
        sink.journal_labels(&coco.add(
            format!("{stem}.png"),
            size,
            &annotations.instances,
            &self.vocabulary,
        )?)
    }

    /// A note for each part of a batch that the label files have no place for.
    pub fn omissions(&self, graph: &Graph, batch: &Batch) -> Vec<String> {
        let mut omissions = Vec::new();
        for (name, tensors) in batch.outputs().filter(|(name, _)| *name != self.output) {
            let node = graph.outputs.get(name).and_then(|own| graph.nodes.get(own.node(graph)));
            let is_of_objects = node.is_some_and(|node| node.operator == "Targets")
                && tensors.iter().all(|tensor| tensor.layout().is_empty());
            if !is_of_objects {
                omissions.push(format!(
                    "output {name:?} is left out, as the export holds {:?} and its objects; \
                     --format png saves all outputs",
                    self.output
                ));
            }
        }
        if self.coco.is_none() {
            let samples =
                (0..batch.samples().len()).filter_map(|at| batch.annotations(&self.output, at));
            omissions.push(NO_VALIDATION.to_owned());
            let is_oriented = samples.clone().any(|own| own.has_oriented_boxes);
            let lost = |instance: &Instance| match instance {
                Instance { is_crowd: true, .. } => Some(NO_CROWDS),
                _ if is_oriented => Some(ONLY_ORIENTED),
                Instance { is_outlined: true, .. } if !instance.keypoints.is_empty() => {
                    Some(NO_OUTLINES)
                }
                Instance { mask: Some(_), .. } => Some(NO_OWN_BOXES),
                _ => None,
            };
            let lost: BTreeSet<_> =
                samples.flat_map(|own| &own.instances).filter_map(lost).collect();
            omissions.extend(lost.into_iter().map(String::from));
        }
        omissions
    }

    pub fn restore(&mut self, lines: &[String]) {
        self.coco.iter_mut().for_each(|coco| lines.iter().for_each(|line| coco.restore(line)));
    }

    pub fn finish(&self, sink: &mut impl Sink) -> Result<()> {
        match &self.coco {
            Some(coco) => sink.write(Path::new(COCO.name), &coco.to_json(&self.vocabulary)?),
            None => sink.write(Path::new(YOLO.name), yolo::data_yaml(&self.vocabulary).as_bytes()),
        }
    }
}
