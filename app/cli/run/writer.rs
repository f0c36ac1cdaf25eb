//! Writes batches as one file for each sample and output, with an index of the samples.

use super::folder::{Folder, INDEX, cannot};
use super::labels::{self, IMAGES, Labels, ROWS, Summary};
use crate::{Batch, Error, Result, Sample, Tensor};
use pasteup_engine::io::{coco, codec, npy};
use rayon::prelude::*;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Npy,
    Png,
    Coco,
    Yolo,
}

impl Format {
    /// The label file of a format that saves a data set.
    pub fn summary(self) -> Option<Summary> {
        match self {
            Self::Npy | Self::Png => None,
            Self::Coco => Some(labels::COCO),
            Self::Yolo => Some(labels::YOLO),
        }
    }

    fn writes_as_png(self, tensor: &Tensor) -> bool {
        self != Self::Npy && !tensor.layout().is_empty()
    }
}

pub struct Writer {
    folder: PathBuf,
    format: Format,
    labels: Option<Labels>,
    index: File,
    written: u64,
    threads: rayon::ThreadPool,
}

impl Writer {
    /// Readies the folder, once the first batch shows that the format can hold the outputs.
    /// `number` is that of the batch's first sample.
    pub fn start(
        folder: Folder,
        format: Format,
        first: &Batch,
        number: u64,
        threads: usize,
    ) -> Result<Self> {
        let labels = match format {
            Format::Npy | Format::Png => None,
            Format::Coco => Some(Labels::new(first, Some(coco::Export::default()))?),
            Format::Yolo => Some(Labels::new(first, None)?),
        };
        for (name, _, tensors) in saved(first, labels.as_ref()) {
            if let Some(image) = tensors.first().filter(|tensor| format.writes_as_png(tensor)) {
                codec::encode_png(image)
                    .map_err(|error| Error::failed(format!("output {name:?}: {error}")))?;
            }
        }
        let threads = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let threads = threads.map_err(|cause| {
            Error::failed(format!("cannot start a thread: {cause}; ask for fewer"))
        })?;
        let folder = folder.clear()?;
        let index = folder.join(INDEX);
        let index = File::create(&index).map_err(|cause| cannot("create", &index, cause))?;
        let inner = saved(first, labels.as_ref()).map(|(_, inner, _)| inner);
        for path in
            inner.chain((format == Format::Yolo).then_some(ROWS)).map(|name| folder.join(name))
        {
            fs::create_dir_all(&path).map_err(|cause| cannot("create", &path, cause))?;
        }
        Ok(Self { folder, format, labels, index, written: number, threads })
    }

    pub fn write(&mut self, batch: &Batch) -> Result<()> {
        let (mut files, mut slots, mut lines) = (Vec::new(), Vec::new(), String::new());
        for (slot, sample) in batch.samples().iter().enumerate() {
            if sample.padding && self.format != Format::Npy {
                continue;
            }
            let stem = format!("{:06}", self.written);
            for (_, inner, tensors) in saved(batch, self.labels.as_ref()) {
                files.extend(
                    tensors.get(slot).map(|tensor| (self.folder.join(inner).join(&stem), tensor)),
                );
            }
            slots.push((slot, stem));
            lines += &index_line(self.written, (batch.epoch(), batch.index()), sample);
            self.written += 1;
        }
        let write = |(stem, tensor): &(PathBuf, &Tensor)| write_file(stem, tensor, self.format);
        let outcomes: Vec<_> = self.threads.install(|| files.par_iter().map(write).collect());
        outcomes.into_iter().collect::<Result<()>>()?;
        if let Some(labels) = &mut self.labels {
            for ((slot, stem), (_, image)) in slots.iter().zip(&files) {
                labels.add(&self.folder, stem, batch, *slot, image)?;
            }
        }
        // After the files, so that every sample in the index is complete.
        self.index
            .write_all(lines.as_bytes())
            .map_err(|cause| cannot("write", &self.folder.join(INDEX), cause))
    }

    pub fn finish(self) -> Result<()> {
        self.labels.map_or(Ok(()), |labels| labels.finish(&self.folder))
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

pub fn write_file(stem: &Path, tensor: &Tensor, format: Format) -> Result<()> {
    let as_png = format.writes_as_png(tensor);
    let path = stem.with_extension(if as_png { "png" } else { "npy" });
    let name_file = |error| Error::failed(format!("{}: {error}", path.display()));
    if as_png {
        let png = codec::encode_png(tensor).map_err(name_file)?;
        return fs::write(&path, png).map_err(|cause| cannot("write", &path, cause));
    }
    let mut file = File::create(&path).map_err(|cause| cannot("create", &path, cause))?;
    npy::write(tensor, &mut file).map_err(name_file)
}

pub fn index_line(n: u64, (epoch, batch): (u32, u64), sample: &Sample) -> String {
    let source = serde_json::Value::from(sample.source.as_str());
    let padding = if sample.padding { r#", "padding": true"# } else { "" };
    format!(
        "{{\"n\": {n}, \"epoch\": {epoch}, \"batch\": {batch}, \"source\": {source}{padding}}}\n"
    )
}
