//! `pasteup run`.

mod dump;
mod interrupt;
mod stepping;
mod table;

use super::common::{GRAPH_HELP, GraphChanges, Hardware, with};
use super::terminal::{self, counted};
use super::trace::Trace;
use clap::{ArgGroup, ValueEnum, value_parser};
use dump::Dump;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pasteup_compiler::graph::Graph;
use pasteup_compiler::graph_file::Purpose;
use pasteup_data::sampler::{LastBatch, Shard};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::Escape;
use pasteup_runtime::out_folder::perform::Destination;
use pasteup_runtime::out_folder::{claim, perform};
use pasteup_runtime::output::{Format, Progress};
use pasteup_runtime::run::{OnError, Options};
use std::path::PathBuf;
use std::time::Instant;
use stepping::Stepping;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pasteup run example:imagenet --set data=photos --out tensors")]
#[command(group = ArgGroup::new("folders").args(["out", "dump"]).multiple(true))]
pub struct Arguments {
    #[arg(help = GRAPH_HELP)]
    graph: PathBuf,
    /// Write DIR/<output>/<n>.npy and DIR/samples.jsonl; without it, nothing is written
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// png writes images as PNG and the rest as npy; coco and yolo save a labelled data set
    #[arg(long, value_enum, default_value = "npy", requires = "out")]
    format: FormatName,
    /// Replace what an earlier run wrote to DIR
    #[arg(long, requires = "folders")]
    overwrite: bool,
    /// Go on from where the same run stopped in DIR, with the output of an unbroken one
    #[arg(long, requires = "out", conflicts_with_all = ["overwrite", "debug", "dump", "sample"])]
    resume: bool,
    /// Stop at the first bad sample, or give its slot to the next good one
    #[arg(long, value_enum, value_name = "POLICY", default_value = "stop")]
    on_error: OnErrorName,
    #[command(flatten)]
    changes: GraphChanges,
    #[command(flatten)]
    hardware: Hardware,
    /// The seed of all draws and shuffles [default: the graph's]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Go through the data set N times [default: 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    epochs: Option<u32>,
    /// Stop after N batches, over as many epochs as that takes
    #[arg(long, value_name = "N", conflicts_with = "epochs", value_parser = value_parser!(u64).range(1..))]
    batches: Option<u64>,
    /// Take part I, from 0, of N parts of each epoch, which have as many batches
    #[arg(long, value_name = "I/N", default_value = "0/1", value_parser = shard)]
    shard: Shard,
    /// Keep an epoch's last, smaller batch, drop it, or fill it with repeats
    #[arg(long, value_enum, value_name = "POLICY", default_value = "partial")]
    last_batch: LastBatchName,
    /// Run every node as a step of its own; the results are the same
    #[arg(long)]
    no_fuse: bool,
    /// Run one node at a time, print each one's values and time, and name the first NaN; the results are the same
    #[arg(long)]
    debug: bool,
    /// Write what every node gives to DIR/<step>-<node>/<n>.npy
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    /// Make only the sample that has this "n" in samples.jsonl, without those before it
    #[arg(long, value_name = "N")]
    sample: Option<u64>,
    #[command(flatten)]
    trace: Trace,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    Npy,
    Png,
    Coco,
    Yolo,
}

impl From<FormatName> for Format {
    fn from(name: FormatName) -> Self {
        match name {
            FormatName::Npy => Self::Npy,
            FormatName::Png => Self::Png,
            FormatName::Coco => Self::Coco,
            FormatName::Yolo => Self::Yolo,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum LastBatchName {
    Partial,
    Drop,
    Pad,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum OnErrorName {
    Stop,
    Skip,
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let parse = |(index, count): (&str, &str)| {
        Some(Shard { index: index.parse().ok()?, count: count.parse().ok()?, in_blocks: false })
    };
    text.split_once('/').and_then(parse).ok_or("write I/N, as in 0/4 for the first of four")
}

impl Arguments {
    /// The debug mode settings, if `--debug`, `--dump` or `--sample` is given.
    fn stepping(&self) -> Result<Option<Stepping>> {
        if let (Some(out), Some(dump)) = (&self.out, &self.dump)
            && claim::overlap(out, dump)
        {
            return Err(Error::invalid("--out and --dump need folders of their own; name two"));
        }
        let steps = self.debug || self.dump.is_some() || self.sample.is_some();
        if steps && self.on_error == OnErrorName::Skip {
            return Err(Error::invalid(
                "--debug, --dump and --sample stop at a bad sample, to show it; leave out --on-error",
            ));
        }
        let dump = self.dump.as_deref().map(|folder| Dump::claim(folder, self.overwrite));
        Ok(steps.then_some(Stepping {
            prints: self.debug,
            dump: dump.transpose()?,
            sample: self.sample,
            has_stated_length: self.epochs.is_some() || self.batches.is_some(),
            counts_padding: Format::from(self.format) == Format::Npy,
        }))
    }

    fn apply(&self, options: Options) -> Options {
        let options = with(self.hardware.apply(options), self.seed, Options::seed);
        let options = with(options, self.epochs, Options::epochs);
        with(options, self.batches, Options::batches)
            .shard(self.shard.index, self.shard.count)
            .fuse(!self.no_fuse)
            .on_error(if self.on_error == OnErrorName::Skip {
                OnError::Skip
            } else {
                OnError::Stop
            })
            .last_batch(match self.last_batch {
                LastBatchName::Partial => LastBatch::Partial,
                LastBatchName::Drop => LastBatch::Drop,
                LastBatchName::Pad => LastBatch::Pad,
            })
    }

    /// Adds advice to the error of a run that stopped midway: the flags that would continue it.
    fn with_resume_advice(&self, error: Error, steps: bool, has_changed_data: bool) -> Error {
        let can_skip = error.is_sample_error() && self.on_error == OnErrorName::Stop;
        let can_resume = self.out.as_deref().is_some_and(claim::holds_run);
        let way = match (can_skip, can_resume) {
            _ if steps || error.kind() == pasteup_ir::error::ErrorKind::Invalid => return error,
            (_, true) if has_changed_data => {
                "the data set has changed during the run; put its files back with their modification times \
                 and pass --resume, or start again with --overwrite"
            }
            (true, true) => {
                "--resume --on-error skip goes on without it; once it is mended, start again with --overwrite"
            }
            (true, false) => "--on-error skip skips bad samples",
            (false, true) => "--resume goes on from where the run stopped",
            (false, false) => return error,
        };
        Error::failed(format!("{error}\n{way}"))
    }
}

pub fn execute(arguments: &Arguments) -> Result<()> {
    let graph = pasteup_assets::load(&arguments.graph, Purpose::Running)?;
    let options = arguments.apply(arguments.changes.options(&graph)?);
    let options = claim::unlist(options, arguments.dump.as_deref());
    let Arguments { format, overwrite, resume, .. } = *arguments;
    let format = format.into();
    let out = arguments.out.clone().map(|folder| Destination { folder, format, overwrite, resume });

    let _recording = arguments.trace.start()?;
    let (start, mut bar, interrupt) = (Instant::now(), None, interrupt::Interrupt::watch());
    let (mut has_changed_data, mut notes_shown) = (false, 0);
    let report = |progress: &Progress| {
        has_changed_data = progress.has_changed_data;
        let begin = || match arguments.debug {
            true => ProgressBar::hidden(),
            false => progress_bar(progress.total_samples),
        };
        let bar = bar.get_or_insert_with(begin);
        for note in progress.notes.iter().skip(notes_shown) {
            bar.suspend(|| terminal::remark("note", note.escaped()));
        }
        notes_shown = progress.notes.len();
        for message in &progress.newly_skipped {
            bar.suspend(|| terminal::remark("skipped", message));
        }
        bar.set_position(progress.resumed + progress.samples);
        interrupt.flow()
    };
    let stepping = arguments.stepping()?;
    let steps = stepping.is_some();
    let done = match stepping {
        Some(stepping) => {
            let open = |graph: &Graph, options| stepping.start(graph, options);
            perform::perform_with(graph, options, out.as_ref(), open, report)
        }
        None => perform(graph, options, out.as_ref(), report),
    };
    drop(bar);
    let done = done.and_then(|progress| interrupt.unless_raised(progress));
    let done =
        done.map_err(|error| arguments.with_resume_advice(error, steps, has_changed_data))?;
    let Progress { backend, threads, samples, batches, padding, skipped, resumed, .. } = done;
    if let Some(out) = arguments.out.as_ref().filter(|_| done.was_finished) {
        return terminal::print(&format!("the run in {} has finished already", out.escaped()));
    }

    let padding = if padding > 0 { format!(" ({padding} of them padding)") } else { String::new() };
    let resumed = if resumed > 0 { format!(" after the first {resumed}") } else { String::new() };
    let skipped =
        if skipped > 0 { format!("{} skipped; ", counted(skipped, "file")) } else { String::new() };
    let destination = match &arguments.out {
        Some(out) => format!("written to {}", out.escaped()),
        None if arguments.dump.is_some() => "no outputs written without --out".to_owned(),
        None => "nothing written without --out".to_owned(),
    };
    let dumped = arguments.dump.as_ref().map(|dump| format!("; every step in {}", dump.escaped()));
    terminal::print(&format!(
        "{}{padding}{resumed} in {}, {:.2} s on {backend} with {}; {skipped}{destination}{}",
        counted(samples, "sample"),
        counted(batches, "batch"),
        start.elapsed().as_secs_f64(),
        counted(threads as u64, "thread"),
        dumped.unwrap_or_default(),
    ))
}

/// Draws on standard error, and only if that is a terminal.
pub(super) fn progress_bar(samples: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} samples, {eta} left");
    let bar = ProgressBar::new(samples)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear);
    bar.tick();
    bar
}
