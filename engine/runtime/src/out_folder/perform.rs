//! Runs a graph and writes its files, for both the command line and the designer.

use super::claim::{Folder, holds_run, unlist};
use super::intact::{self, has_lost_files};
use super::record::{Record, Stage};
use super::sink::{FolderSink, Opening, Resumption, remove_journal};
use crate::output::{self, Format, Progress, Writer};
use crate::run::{Batch, Options, Pipeline};
use pasteup_compiler::graph::Graph;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::Escape;
use std::ops::ControlFlow;
use std::path::PathBuf;

pub struct Destination {
    pub folder: PathBuf,
    pub format: Format,
    /// Whether to replace what an earlier run wrote there.
    pub overwrite: bool,
    /// Whether to resume the same run from where it stopped in this folder.
    pub resume: bool,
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

    /// The pipeline, if the run can resume from any of its batches.
    fn resumable(&mut self) -> Option<&mut Pipeline> {
        None
    }
}

impl Source for Pipeline {
    fn pipeline(&self) -> &Pipeline {
        self
    }

    fn resumable(&mut self) -> Option<&mut Pipeline> {
        Some(self)
    }
}

impl Destination {
    /// Calls `claim`. If that fails while another run holds the folder's lock, reports the lock
    /// instead, as that run's files would look edited.
    fn claim_unless_busy(&self) -> Result<(Option<Opening>, Option<Record>)> {
        self.claim().or_else(|error| match holds_run(&self.folder) {
            true => super::sink::lock(&self.folder).and(Err(error)),
            false => Err(error),
        })
    }

    /// Checks that the run may write to the folder, without changing it. Returns how to open it
    /// (`None` if the run to resume has finished), and the record of the run to resume.
    fn claim(&self) -> Result<(Option<Opening>, Option<Record>)> {
        let earlier = if self.resume { Record::read(&self.folder)? } else { None };
        // The record is hidden, so it can outlive its run's files.
        let earlier = earlier.filter(|_| holds_run(&self.folder));
        let check_files = |label_file, rewritten_from| {
            earlier.iter().try_for_each(|own| {
                intact::check(&self.folder, &own.folders, label_file, rewritten_from)
            })
        };
        let opening = match earlier.as_ref().map(|record| record.stage) {
            Some(Stage::Writing) => {
                let stopped = Resumption::of_stopped(&self.folder, self.format)?;
                check_files(None, stopped.place.sample)?;
                Opening::Resume(stopped.into())
            }
            Some(Stage::Finished) => {
                check_files(self.format.summary().map(|own| own.name), u64::MAX)?;
                return Ok((None, earlier));
            }
            None if self.resume && holds_run(&self.folder) => {
                return Err(Error::invalid(format!(
                    "the run in {} has left no record for --resume; pass --overwrite to start again",
                    self.folder.escaped()
                )));
            }
            stage => {
                let overwrite = self.overwrite || stage.is_some();
                let folder =
                    Folder::claim("--out", &self.folder, overwrite, self.format.summary())?;
                Opening::Fresh(folder.into())
            }
        };
        Ok((Some(opening), earlier))
    }
}

/// Runs the graph. `report` is called once it has started, and after each batch is written; a
/// `Break` from it ends the run early, with complete files. It is called once more if the run fails
/// and its data have changed.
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
    let options = unlist(options, out.map(|out| out.folder.as_path()));
    let (options, mut notes) = output::adapt(&mut graph, options, format);
    let (mut opening, earlier) =
        out.map(Destination::claim_unless_busy).transpose()?.unwrap_or_default();

    let mut source = open(&graph, options.clone())?;
    notes.extend(source.notes());
    let (backend, threads) = (source.pipeline().backend().to_string(), source.pipeline().threads());
    let (mut first, total_samples) = source.samples();
    let mut progress = Progress { backend, threads, total_samples, notes, ..Progress::default() };
    let pipeline = source.resumable().filter(|_| out.is_some());
    let mut record = pipeline.map(|pipeline| Record::of(&graph, &options, format, pipeline));
    if let (Some(out), Some(record), Some(earlier)) = (out, &record, &earlier) {
        record.continues(earlier, &out.folder)?;
        if earlier.stage == Stage::Finished {
            if format.summary().is_some_and(|own| !out.folder.join(own.name).exists()) {
                return Err(has_lost_files(&out.folder));
            }
            remove_journal(&out.folder);
            return Ok(Progress { was_finished: true, ..progress });
        }
    }
    match (&opening, source.resumable()) {
        (Some(Opening::Resume(stopped)), Some(pipeline)) => {
            let place = &stopped.place;
            let (epoch, batch) = place.batch;
            let number = u64::from(epoch).saturating_mul(pipeline.batches_per_epoch());
            pipeline.seek(number.saturating_add(batch))?;
            (first, progress.resumed) = (place.sample, place.sample);
        }
        (Some(Opening::Fresh(folder)), _) => {
            folder.refuse_overwriting_inputs(&graph, &options, source.pipeline())?
        }
        _ => {}
    }

    let (mut writer, begun) = (None, record.clone());
    let mut take_all = || {
        while report(&progress).is_continue() {
            let Some(batch) = source.next().transpose()? else { return Ok(true) };
            // Open the folder only now, so that a run that can't start leaves earlier results
            // alone.
            if let Some(opening) = opening.take() {
                let open =
                    |inner: &[&str]| FolderSink::open(opening, record.take(), inner, threads);
                writer = Some(Writer::start(format, &batch, first, open)?);
            }
            if let Some(writer) = &mut writer {
                writer.write(&batch)?;
                progress.notes.extend(writer.new_notes(&graph, &batch));
            }
            progress.count(&batch);
        }
        Ok::<_, Error>(false)
    };
    let is_complete = take_all();
    if is_complete.is_err() && begun.is_some_and(|record| !record.has_data_of(source.pipeline())) {
        progress.has_changed_data = true;
        progress.newly_skipped.clear();
        let _ = report(&progress);
    }
    // A run that fails midway still labels the images that it wrote.
    let sink = writer.map(Writer::finish).transpose();
    if let (true, Some(sink)) = (is_complete?, sink?) {
        sink.close()?;
    }
    Ok(progress)
}
