//! Writes batches as one file for each sample and output, with an index of the samples.

use super::labels::{self, IMAGES, LabelFile, Labels, ROWS};
use crate::run::{Batch, Sample, Skipped};
use pasteup_compiler::graph::Graph;
use pasteup_data::coco;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape;
use pasteup_ir::tensor::Tensor;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// The file with one line for each sample.
pub const INDEX: &str = "samples.jsonl";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    Npy,
    Png,
    Coco,
    Yolo,
}

impl Format {
    /// The label file of a format that saves a data set.
    pub fn summary(self) -> Option<LabelFile> {
        match self {
            Self::Npy | Self::Png => None,
            Self::Coco => Some(labels::COCO),
            Self::Yolo => Some(labels::YOLO),
        }
    }

    pub fn writes_as_png(self, tensor: &Tensor) -> bool {
        self != Self::Npy && !tensor.layout().is_empty()
    }
}

/// Where files go. Their paths are relative to it.
pub trait Sink {
    fn write(&mut self, file: &Path, bytes: &[u8]) -> Result<()>;

    /// Writes each tensor to its path plus `.png` or `.npy`, as the format decides.
    fn write_tensors(&mut self, files: &[(PathBuf, &Tensor)], format: Format) -> Result<()>;

    fn add_to_index(&mut self, lines: &str) -> Result<()>;

    /// Records a skipped file. By default this does nothing, for a sink whose runs can't skip.
    fn list_skipped(&mut self, _: &Skipped) -> Result<()> {
        Ok(())
    }

    /// Journals one sample's part of a label file that is written only at the end.
    fn journal_labels(&mut self, _line: &str) -> Result<()> {
        Ok(())
    }

    /// The lines that a stopped run passed to `journal_labels`.
    fn journaled_labels(&mut self) -> Vec<String> {
        Vec::new()
    }
}

pub struct Writer<S> {
    sink: S,
    format: Format,
    labels: Option<Labels>,
    written: u64,
    noted: HashSet<String>,
}

impl<S: Sink> Writer<S> {
    /// Opens the sink with its folders, once the first batch shows that the format can hold the
    /// outputs. `number` is that of the batch's first sample.
    pub fn start(
        format: Format,
        first: &Batch,
        number: u64,
        open: impl FnOnce(&[&str]) -> Result<S>,
    ) -> Result<Self> {
        let mut labels = match format {
            Format::Npy | Format::Png => None,
            Format::Coco => Some(Labels::new(first, Some(coco::Export::default()))?),
            Format::Yolo => Some(Labels::new(first, None)?),
        };
        for (name, _, tensors) in saved(first, labels.as_ref()) {
            if let Some(image) = tensors.first().filter(|tensor| format.writes_as_png(tensor)) {
                pasteup_codec::encode_png(image)
                    .map_err(|error| Error::failed(format!("output {name:?}: {error}")))?;
            }
        }
        let inner = saved(first, labels.as_ref()).map(|(_, inner, _)| inner);
        let inner: Vec<_> = inner.chain((format == Format::Yolo).then_some(ROWS)).collect();
        let mut sink = open(&inner)?;
        labels.iter_mut().for_each(|labels| labels.restore(&sink.journaled_labels()));
        Ok(Self { sink, format, labels, written: number, noted: HashSet::new() })
    }

    pub fn write(&mut self, batch: &Batch) -> Result<()> {
        let (mut files, mut slots, mut lines) = (Vec::new(), Vec::new(), String::new());
        for (slot, sample) in batch.samples().iter().enumerate() {
            if sample.padding && self.format != Format::Npy {
                continue;
            }
            let stem = format!("{:06}", self.written);
            for (_, inner, tensors) in saved(batch, self.labels.as_ref()) {
                files
                    .extend(tensors.get(slot).map(|tensor| (Path::new(inner).join(&stem), tensor)));
            }
            slots.push((slot, stem));
            lines += &index_line(self.written, (batch.epoch(), batch.index()), sample);
            self.written += 1;
        }
        self.sink.write_tensors(&files, self.format)?;
        if let Some(labels) = &mut self.labels {
            for ((slot, stem), (_, image)) in slots.iter().zip(&files) {
                labels.add(&mut self.sink, stem, batch, *slot, image)?;
            }
        }
        batch.skipped().iter().try_for_each(|file| self.sink.list_skipped(file))?;
        // Write the index last, so that every sample in it is complete.
        self.sink.add_to_index(&lines)
    }

    /// Notes on what the format can't hold of a batch, without those already given.
    pub fn new_notes(&mut self, graph: &Graph, batch: &Batch) -> Vec<String> {
        let mut notes = self.labels.as_ref().map_or(Vec::new(), |own| own.omissions(graph, batch));
        notes.retain(|note| self.noted.insert(note.clone()));
        notes
    }

    pub fn finish(mut self) -> Result<S> {
        self.labels.iter().try_for_each(|labels| labels.finish(&mut self.sink))?;
        Ok(self.sink)
    }
}

/// The name, the folder and the tensors of each output that is saved.
fn saved<'a>(
    batch: &'a Batch,
    labels: Option<&Labels>,
) -> impl Iterator<Item = (&'a str, &'a str, &'a [Tensor])> {
    batch.outputs().filter_map(move |(name, tensors)| match labels {
        Some(labels) => (labels.output == name).then_some((name, IMAGES, tensors)),
        None => Some((name, name, tensors)),
    })
}

pub fn index_line(n: u64, (epoch, batch): (u32, u64), sample: &Sample) -> String {
    let source = escape::json(serde_json::Value::from(sample.source.as_str()));
    let padding = if sample.padding { r#", "padding": true"# } else { "" };
    format!(
        "{{\"n\": {n}, \"epoch\": {epoch}, \"batch\": {batch}, \"source\": {source}{padding}}}\n"
    )
}
