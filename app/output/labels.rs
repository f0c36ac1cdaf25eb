//! The label files of `--format coco` and `--format yolo`.

use super::Sink;
use crate::{Batch, Error, Result, Tensor};
use pasteup_engine::annotation::Vocabulary;
use pasteup_engine::io::{coco, yolo};
use std::path::Path;
use std::sync::Arc;

/// The folders of an export's pictures and of its YOLO rows.
pub const IMAGES: &str = "images";
pub const ROWS: &str = "labels";

/// The file at the top of an export, and how it starts when a run wrote it.
#[derive(Clone, Copy)]
pub struct Summary {
    pub name: &'static str,
    #[cfg_attr(target_arch = "wasm32", expect(dead_code, reason = "a download replaces nothing"))]
    pub signature: &'static str,
}

pub const COCO: Summary = Summary { name: "instances.json", signature: coco::SIGNATURE };
pub const YOLO: Summary = Summary { name: "data.yaml", signature: yolo::SIGNATURE };

pub struct Labels {
    /// The output that is saved.
    pub output: String,
    vocabulary: Arc<Vocabulary>,
    /// `None` for YOLO.
    coco: Option<coco::Export>,
}

impl Labels {
    /// For the first output that is an image with annotations.
    pub fn new(first: &Batch, coco: Option<coco::Export>) -> Result<Self> {
        let annotated =
            first.outputs().find_map(|(name, _)| Some((name, first.annotations(name, 0)?)));
        // Regions are what a class for the whole picture becomes.
        match annotated.filter(|(_, notes)| notes.regions.is_empty()) {
            Some((name, notes)) => {
                Ok(Self { output: name.to_owned(), vocabulary: notes.vocabulary.clone(), coco })
            }
            None => Err(Error::invalid(
                "no output is an image with objects, which --format coco and yolo save; read it \
                 with CocoReader, YoloReader or VocReader, or pass --format png, which saves \
                 masks and class labels too",
            )),
        }
    }

    /// Takes the labels of one slot, whose files are called `stem`.
    pub fn add(
        &mut self,
        sink: &mut impl Sink,
        stem: &str,
        batch: &Batch,
        slot: usize,
        image: &Tensor,
    ) -> Result<()> {
        let (notes, extent) = (batch.annotations(&self.output, slot), image.info().extent());
        let Some(notes) = notes.filter(|notes| notes.vocabulary == self.vocabulary) else {
            return Err(Error::failed(format!(
                "output {:?}: its samples don't all have the same categories; export one data set at a time",
                self.output
            )));
        };
        let size = [extent.height, extent.width];
        let Some(coco) = &mut self.coco else {
            let path = Path::new(ROWS).join(format!("{stem}.txt"));
            return sink.write(&path, yolo::rows(&notes.instances, size).as_bytes());
        };
        sink.keep_labels(&coco.add(
            format!("{stem}.png"),
            size,
            &notes.instances,
            &self.vocabulary,
        )?)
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
