//! `pasteup layout`.

use super::common::{self, GRAPH_HELP, GraphChanges};
use super::layout_file::Format;
use super::terminal::{self, counted};
use pasteup_compiler::check::check_with;
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::graph_file::Purpose;
use pasteup_data::atomic_write::atomic_write;
use pasteup_ir::error::{Error, Result, suggestion};
use pasteup_ir::escape::{self, Escape};
use pasteup_overlay::bitmaps::Bitmap;
use pasteup_overlay::figure::Figure;
use pasteup_overlay::shape::BitmapId;
use pasteup_overlay::view::{DisplayOptions, View};
use pasteup_overlay::{export, heat};
use pasteup_runtime::preview::{PreviewRequest, Previewer, block_on};
use pasteup_runtime::run::{Backend, Options, Pipeline};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(help = GRAPH_HELP)]
    graph: PathBuf,
    /// The node that pastes, such as a MultiPaste, Mosaic or CutMix
    #[arg(long, value_name = "ID")]
    node: String,
    /// The file to write: .png, .svg or .json; only an earlier layout is replaced
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Which sample of the epoch, from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    sample: usize,
    /// Which epoch, from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    epoch: u32,
    #[command(flatten)]
    changes: GraphChanges,
    /// The seed of all draws and shuffles [default: the graph's]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Draw the grid of cells that the kernels read
    #[arg(long)]
    cells: bool,
    /// Leave out boxes, masks, keypoints and class names
    #[arg(long)]
    no_annotations: bool,
    /// Show where pastes land, and how many instances are lost, over many samples
    #[arg(long, conflicts_with_all = ["sample", "cells", "no_annotations"])]
    coverage: bool,
}

/// The layout to write, in the forms that all file formats need.
struct Report {
    figure: Figure,
    named_bitmaps: Vec<(BitmapId, Bitmap)>,
    facts: serde_json::Value,
    summary: String,
}

pub fn execute(arguments: &Arguments) -> Result<()> {
    let &Arguments { ref node, ref out, sample, epoch, .. } = arguments;
    let format = Format::of(out)?;
    let graph = pasteup_assets::load(&arguments.graph, Purpose::Running)?;
    if !graph.nodes.contains_key(node) {
        let hint = suggestion(node, graph.nodes.keys().map(String::as_str));
        return Err(Error::invalid(format!("the graph has no node {node:?}{hint}")));
    }
    let options = common::with(arguments.changes.options(&graph)?, arguments.seed, Options::seed);
    let overrides = options.overrides().clone();
    check_with(&graph, &overrides).refuse_errors(&graph)?;

    if out.exists() {
        let refuse = |why| Err(Error::invalid(format!("--out {} {why}", out.escaped())));
        if !format.is_unedited(out) {
            return refuse(
                "exists, and is not as `pasteup layout` wrote it; move it, or name another file",
            );
        }
        let opened = Pipeline::prepare(&graph, options.backend(Backend::Cpu));
        if opened.is_ok_and(|own| own.reads_from(out)) {
            return refuse("is among the files that the graph reads; name another file");
        }
    }

    let mut previewer = Previewer::default().with_overrides(overrides);
    let request = PreviewRequest {
        graph: graph.to_string(),
        folder: graph.folder,
        wire: PortRef::first(node),
        epoch,
        samples: sample..sample.saturating_add(1),
        layouts: true,
    };
    let draw = if arguments.coverage { coverage } else { one_sample };
    let Report { figure, named_bitmaps, facts, summary } =
        draw(arguments, &mut previewer, request)?;
    let bytes = match format {
        Format::Png => export::png(&figure, &named_bitmaps)?,
        Format::Svg => export::svg(&figure, named_bitmaps)?.into_bytes(),
        Format::Json => (escape::json(facts) + "\n").into_bytes(),
    };
    atomic_write(out, &format.signed(&bytes))
        .map_err(|cause| Error::failed(format!("cannot write {}: {cause}", out.escaped())))?;
    terminal::print(&format!("Wrote {}: {summary}", out.escaped()))
}

fn one_sample(
    arguments: &Arguments,
    previewer: &mut Previewer,
    request: PreviewRequest,
) -> Result<Report> {
    let &Arguments { ref node, sample, epoch, cells, .. } = arguments;
    let preview = previewer.preview(&request)?;
    if preview.samples.is_empty() {
        let samples = counted(preview.epoch_len as u64, "sample");
        return Err(Error::invalid(format!(
            "--sample {sample}: an epoch has {samples}, counted from 0"
        )));
    }
    let (view, named_bitmaps) = View::of(&preview)
        .ok_or_else(|| not_pasted(node, &format!("sample {sample}"), "--sample"))?;
    let title = format!("{node}  ·  epoch {epoch}  ·  sample {sample}");
    let look = DisplayOptions { annotations: !arguments.no_annotations, cells, focus: None };
    let (pastes, sources) = (view.patches.len() as u64, view.sources.len() as u64);
    Ok(Report {
        figure: Figure::of_sample(&title, &view, look),
        named_bitmaps,
        facts: export::sample_json(&view, epoch),
        summary: format!("{} from {}", counted(pastes, "paste"), counted(sources, "source")),
    })
}

fn coverage(
    arguments: &Arguments,
    previewer: &mut Previewer,
    request: PreviewRequest,
) -> Result<Report> {
    let &Arguments { ref node, epoch, .. } = arguments;
    let paste_coverage =
        block_on(previewer.paste_coverage(&request.graph_text(), node, epoch, heat::SAMPLES))?;
    let samples = counted(paste_coverage.samples as u64, "sample");
    if paste_coverage.pasted == 0 {
        return Err(not_pasted(node, &format!("any of {samples}"), "--epoch"));
    }
    Ok(Report {
        figure: Figure::of_coverage(&format!("{node}  ·  epoch {epoch}"), &paste_coverage),
        named_bitmaps: vec![heat::sheet(&paste_coverage)],
        facts: export::coverage_json(&paste_coverage, epoch),
        summary: format!("the coverage of {samples}"),
    })
}

fn not_pasted(node: &str, what: &str, flag: &str) -> Error {
    Error::invalid(format!(
        "node {node:?} did not paste {what}; name a node that pastes, such as a MultiPaste, \
         Mosaic or CutMix, or try another {flag} if it has a `probability`"
    ))
}
