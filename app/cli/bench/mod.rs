//! `pasteup bench`.

mod measure;
mod mosaic;
mod operators;
mod paste;

use super::common::{GraphChanges, Hardware};
use super::terminal::{self, columns};
use pasteup_assets::example;
use pasteup_compiler::graph::Graph;
use pasteup_compiler::graph_file::Purpose;
use pasteup_data::sampler::LastBatch;
use pasteup_ir::error::{Error, Result, suggestion};
use pasteup_runtime::run::{Backend, Options, Pipeline};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::time::Duration;

const WORKLOADS: [&str; 9] = [
    "imagenet",
    "timm",
    "torchvision",
    "simclr",
    "mosaic",
    "mosaic-boxes",
    "augment",
    "paste4",
    "paste64",
];

const WORKLOADS_HELP: &str = "\
Workloads, in batches of 256 (mosaics: 64). The first four rows take --set data=DIR:
  imagenet      read, decode, random resized crop to 224, mirror, normalise
  timm, torchvision, simclr  the whole recipes of the examples of those names
  mosaic        read, decode, resize to 640, four pastes, zoom, HSV, normalise
  mosaic-boxes  example:mosaic, with its boxes, on a COCO data set
  augment       random resized crop, colour twist, erase, normalise, on images that are already in place
  paste4        four quadrants on a 640×640 canvas, from such images
  paste64       the same with 64 overlapping patches";

/// A benchmark's epoch repeats the data this many times, or the batch size if that is larger.
const MIN_LAPS: u32 = 64;

#[derive(clap::Args)]
#[command(after_help = WORKLOADS_HELP)]
pub struct Arguments {
    /// A workload's name, a .ron file, or example:NAME
    #[arg(value_name = "WORKLOAD|GRAPH", required_unless_present = "operators")]
    workload: Option<PathBuf>,
    /// Time single operators, such as Clahe or 'MedianBlur(window_size: 5)', or else all of them
    #[arg(long, value_name = "OPERATOR", num_args = 0.., conflicts_with = "workload")]
    operators: Option<Vec<String>>,
    #[command(flatten)]
    changes: GraphChanges,
    #[command(flatten)]
    hardware: Hardware,
    /// The least length of each of the three timed windows
    #[arg(long, value_name = "S", default_value = "1", value_parser = duration)]
    seconds: Duration,
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    trace: super::trace::Trace,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or("give a number of seconds, such as 0.5")
}

impl Arguments {
    fn prepare(&self, workload: &Path) -> Result<(Graph, Options)> {
        let (graph, pastes) = match (workload.to_str(), pasteup_assets::bare_word(workload)) {
            (Some(name @ ("imagenet" | "timm" | "torchvision" | "simclr")), _) => {
                (example(name)?.with_batch_size(256), None)
            }
            (Some("mosaic-boxes"), _) => (example("mosaic")?.with_batch_size(64), None),
            (Some("mosaic"), _) => (mosaic::graph()?, None),
            (Some("augment"), _) => (include_str!("augment.ron").parse()?, None),
            (Some("paste4"), _) => (paste::graph(), Some(paste::Pattern::Quadrants(paste::SIDE))),
            (Some("paste64"), _) => (paste::graph(), Some(paste::Pattern::Scattered)),
            (_, Some(word)) => {
                let hint = pasteup_assets::example_hint(word)
                    .unwrap_or_else(|| suggestion(word, WORKLOADS));
                let message = format!("`{word}` is neither a workload nor a graph file{hint}");
                return Err(Error::invalid(message));
            }
            _ => (pasteup_assets::load(workload, Purpose::Running)?, None),
        };
        let batch_size = self.changes.batch_size.unwrap_or(graph.batch_size);
        let laps = u32::try_from(batch_size).unwrap_or(u32::MAX).max(MIN_LAPS);
        let options = self.hardware.apply(self.changes.options(&graph)?);
        let options = options.laps(laps).last_batch(LastBatch::Drop).batches(u64::MAX);
        match (pastes, workload.to_str()) {
            (Some(pattern), _) => paste::feed_images(
                graph,
                paste::feed_layouts(options, pattern, batch_size)?,
                batch_size,
            ),
            (None, Some("augment")) => paste::feed_images(graph, options, batch_size),
            (None, Some("mosaic")) => Ok((graph, mosaic::supply(options, batch_size)?)),
            (None, _) => Ok((graph, options)),
        }
    }
}

pub fn execute(arguments: &Arguments) -> Result<()> {
    let _recording = arguments.trace.start()?;
    let Some(workload) = &arguments.workload else {
        return operators::execute(arguments, arguments.operators.as_deref().unwrap_or_default());
    };
    let (graph, options) = arguments.prepare(workload)?;
    let mut pipeline = Pipeline::new(&graph, options.clone())?;
    terminal::notes(pipeline.notes());
    let backend = pipeline.backend();
    let mut report = json!({
        "workload": workload.to_string_lossy(),
        "backend": backend.to_string(),
        "threads": pipeline.threads(),
    });
    let batch_size = pipeline.epoch().batch_size;
    let throughput = measure::throughput(&mut pipeline, arguments.seconds)?;
    if let Some(bytes) =
        pipeline.cache_usage().iter().map(|cache| cache.bytes).reduce(u64::saturating_add)
    {
        report["cached_mb"] = (bytes / 1_000_000).into();
    }
    drop(pipeline);
    report["images_per_s"] = tenths(throughput.images_per_second);
    let peak_host_mb = measure::peak_host_megabytes();
    if backend == Backend::Cpu {
        report["limited_by"] = throughput.bottleneck(0.0).name().into();
    } else if let Some(micros) = measure::kernel_microseconds(&graph, options)? {
        report["kernel_us"] = tenths(micros);
        let gpu_share = throughput.gpu_share(Duration::from_secs_f64(micros / 1e6), batch_size);
        report["limited_by"] = throughput.bottleneck(gpu_share).name().into();
    }
    if let Some(megabytes) = peak_host_mb {
        report["peak_host_mb"] = megabytes.into();
    }
    if arguments.json {
        return terminal::print(&report.to_string());
    }
    let rows = report.as_object().into_iter().flatten().map(|(key, value)| {
        [key.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned)]
    });
    terminal::print(&columns(rows))
}

fn tenths(value: f64) -> serde_json::Value {
    ((value * 10.0).round() / 10.0).into()
}
