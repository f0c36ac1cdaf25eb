//! `pasteup run`.

mod dump;
mod folder;
mod perform;
mod sink;
mod stepping;
mod table;

#[cfg(feature = "designer")]
pub use folder::holds_run;
pub use perform::{Destination, perform};

use super::common::{self, GRAPH_HELP, GraphChanges, Hardware, with};
use super::terminal::{self, counted};
use crate::output::{Format, Progress};
use crate::{Error, Graph, LastBatch, Options, Result};
use clap::{ArgGroup, ValueEnum, value_parser};
use dump::Dump;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pasteup_engine::plan::Shard;
use std::ops::ControlFlow;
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
    format: Format,
    /// Replace what an earlier run wrote to DIR
    #[arg(long, requires = "folders")]
    overwrite: bool,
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
    /// Take part I, from 0, of N equally long parts of each epoch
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
}

#[derive(Clone, Copy, ValueEnum)]
enum LastBatchName {
    Partial,
    Drop,
    Pad,
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let parse = |(index, count): (&str, &str)| {
        Some(Shard { index: index.parse().ok()?, count: count.parse().ok()? })
    };
    text.split_once('/').and_then(parse).ok_or("write I/N, as in 0/4 for the first of four")
}

impl Arguments {
    /// How to go node by node, if any flag asks for that.
    fn stepping(&self) -> Result<Option<Stepping>> {
        if let (Some(out), Some(dump)) = (&self.out, &self.dump)
            && folder::overlap(out, dump)
        {
            return Err(Error::invalid("--out and --dump need folders of their own; name two"));
        }
        let dump = self.dump.as_deref().map(|folder| Dump::claim(folder, self.overwrite));
        Ok((self.debug || self.dump.is_some() || self.sample.is_some()).then_some(Stepping {
            prints: self.debug,
            dump: dump.transpose()?,
            sample: self.sample,
            has_stated_length: self.epochs.is_some() || self.batches.is_some(),
            counts_padding: self.format == Format::Npy,
        }))
    }

    fn apply(&self, options: Options) -> Options {
        let options = with(self.hardware.apply(options), self.seed, Options::seed);
        let options = with(options, self.epochs, Options::epochs);
        with(options, self.batches, Options::batches)
            .shard(self.shard.index, self.shard.count)
            .fuse(!self.no_fuse)
            .last_batch(match self.last_batch {
                LastBatchName::Partial => LastBatch::Partial,
                LastBatchName::Drop => LastBatch::Drop,
                LastBatchName::Pad => LastBatch::Pad,
            })
    }
}

pub fn execute(arguments: &Arguments) -> Result<()> {
    let graph = common::load(&arguments.graph)?;
    let options = arguments.apply(arguments.changes.options(&graph)?);
    let (format, overwrite) = (arguments.format, arguments.overwrite);
    let out = arguments.out.clone().map(|folder| Destination { folder, format, overwrite });

    let (start, mut bar) = (Instant::now(), None);
    let report = |progress: &Progress| {
        let begin = || {
            terminal::notes(&progress.notes);
            if arguments.debug {
                ProgressBar::hidden()
            } else {
                progress_bar(progress.total_samples)
            }
        };
        bar.get_or_insert_with(begin).set_position(progress.samples);
        ControlFlow::Continue(())
    };
    let done = match arguments.stepping()? {
        Some(stepping) => {
            let open = |graph: &Graph, options| stepping.start(graph, options);
            perform::perform_with(graph, options, out.as_ref(), open, report)
        }
        None => perform(graph, options, out.as_ref(), report),
    };
    drop(bar);
    let Progress { backend, threads, samples, batches, padding, .. } = done?;

    let padding = if padding > 0 { format!(" ({padding} of them padding)") } else { String::new() };
    let destination = match &arguments.out {
        Some(out) => format!("written to {}", out.display()),
        None if arguments.dump.is_some() => "no outputs written without --out".to_owned(),
        None => "nothing written without --out".to_owned(),
    };
    let dumped = arguments.dump.as_ref().map(|dump| format!("; every step in {}", dump.display()));
    terminal::print(&format!(
        "{}{padding} in {}, {:.2} s on {backend} with {}; {destination}{}",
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
