//! `pasteup run`.

mod folder;
mod labels;
mod normalizing;
mod writer;

use super::common::{self, GRAPH_HELP, GraphChanges, Hardware, with};
use super::terminal::{self, counted};
use crate::{LastBatch, Options, Pipeline, Result};
use clap::{ValueEnum, value_parser};
use folder::Folder;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pasteup_engine::plan::Shard;
use std::path::PathBuf;
use std::time::Instant;
use writer::{Format, Writer};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pasteup run example:imagenet --set data=photos --out tensors")]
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
    #[arg(long, requires = "out")]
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
    let mut graph = common::load(&arguments.graph)?;
    let options = arguments.apply(arguments.changes.options(&graph)?);
    if arguments.format != Format::Npy {
        terminal::notes(&normalizing::leave_out(&mut graph, options.overrides()));
    }
    let summary = arguments.format.summary();
    let options = if summary.is_some() { options.annotated() } else { options };
    let claim = |path| Folder::claim(path, arguments.overwrite, summary);
    let mut folder = arguments.out.as_deref().map(claim).transpose()?;

    let start = Instant::now();
    let mut pipeline = Pipeline::new(&graph, options)?;
    if let Some(out) =
        arguments.out.as_ref().filter(|out| arguments.overwrite && pipeline.reads_from(out))
    {
        let message = format!(
            "--out {} holds the files that this run reads; name another folder",
            out.display()
        );
        return Err(crate::Error::invalid(message));
    }
    terminal::notes(pipeline.notes());
    let (backend, threads) = (pipeline.backend(), pipeline.threads());
    let progress = progress_bar(pipeline.total_samples());
    let mut writer = None;
    let (mut batches, mut samples, mut padding) = (0, 0, 0);
    let outcome = pipeline.try_for_each(|batch| {
        let batch = batch?;
        // Only now, so that a run that can't start leaves earlier results alone.
        if let Some(folder) = folder.take() {
            writer = Some(Writer::start(folder, arguments.format, &batch, threads)?);
        }
        if let Some(writer) = &mut writer {
            writer.write(&batch)?;
        }
        batches += 1;
        samples += batch.samples().len() as u64;
        padding += batch.samples().iter().filter(|sample| sample.padding).count();
        progress.set_position(samples);
        Ok(())
    });
    // A run that fails midway still labels the pictures that it wrote.
    outcome.and(writer.map_or(Ok(()), Writer::finish))?;
    progress.finish_and_clear();

    let padding = if padding > 0 { format!(" ({padding} of them padding)") } else { String::new() };
    let destination = match &arguments.out {
        Some(out) => format!("written to {}", out.display()),
        None => "nothing written without --out".to_owned(),
    };
    terminal::print(&format!(
        "{}{padding} in {}, {:.2} s on {backend} with {}; {destination}",
        counted(samples, "sample"),
        counted(batches, "batch"),
        start.elapsed().as_secs_f64(),
        counted(threads as u64, "thread"),
    ))
}

/// Draws on standard error, and only if that is a terminal.
fn progress_bar(samples: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} samples, {eta} left");
    let bar = ProgressBar::new(samples)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear);
    bar.tick();
    bar
}
