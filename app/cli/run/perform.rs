//! A run from its graph to its files. The command line and the designer both go through it.

use super::folder::Folder;
use super::sink::FolderSink;
use crate::output::{self, Format, Progress, Writer};
use crate::{Batch, Graph, Options, Pipeline, Result};
use std::ops::ControlFlow;
use std::path::PathBuf;

pub struct Destination {
    pub folder: PathBuf,
    pub format: Format,
    /// Whether to replace what an earlier run wrote there.
    pub overwrite: bool,
}

/// What makes a run's batches.
pub trait Source: Iterator<Item = Result<Batch>> {
    fn pipeline(&self) -> &Pipeline;

    /// The number of the first sample, and how many there are.
    fn samples(&self) -> (u64, u64) {
        (0, self.pipeline().total_samples())
    }

    fn notes(&self) -> Vec<String> {
        self.pipeline().notes().to_vec()
    }
}

impl Source for Pipeline {
    fn pipeline(&self) -> &Pipeline {
        self
    }
}

/// Runs the graph. `report` is called once it has started, and after each batch is written; a
/// `Break` from it ends the run early, with complete files.
pub fn perform(
    graph: Graph,
    options: Options,
    out: Option<&Destination>,
    report: impl FnMut(&Progress) -> ControlFlow<()>,
) -> Result<Progress> {
    perform_with(graph, options, out, Pipeline::new, report)
}

pub fn perform_with<S: Source>(
    mut graph: Graph,
    options: Options,
    out: Option<&Destination>,
    open: impl FnOnce(&Graph, Options) -> Result<S>,
    mut report: impl FnMut(&Progress) -> ControlFlow<()>,
) -> Result<Progress> {
    let format = out.map_or(Format::Npy, |out| out.format);
    let (options, mut notes) = output::adapt(&mut graph, options, format);
    let claim =
        |out: &Destination| Folder::claim("--out", &out.folder, out.overwrite, format.summary());
    let mut folder = out.map(claim).transpose()?;

    let mut source = open(&graph, options)?;
    folder.iter().try_for_each(|folder| folder.spare_data_of(source.pipeline()))?;
    notes.extend(source.notes());
    let (backend, threads) = (source.pipeline().backend().to_string(), source.pipeline().threads());
    let (first, total_samples) = source.samples();
    let mut progress = Progress { backend, threads, total_samples, notes, ..Progress::default() };
    let mut writer = None;
    let mut take_all = || {
        while report(&progress).is_continue()
            && let Some(batch) = source.next().transpose()?
        {
            // Only now, so that a run that can't start leaves earlier results alone.
            if let Some(folder) = folder.take() {
                let open = |inner: &[&str]| FolderSink::open(folder, inner, threads);
                writer = Some(Writer::start(format, &batch, first, open)?);
            }
            writer.iter_mut().try_for_each(|writer| writer.write(&batch))?;
            progress.count(&batch);
        }
        Ok(())
    };
    // A run that fails midway still labels the pictures that it wrote.
    take_all().and(writer.map_or(Ok(()), |writer| writer.finish().map(drop)))?;
    Ok(progress)
}
