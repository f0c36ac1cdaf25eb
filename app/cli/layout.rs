//! `pasteup layout`.

use super::common::{self, GRAPH_HELP, GraphChanges};
use super::terminal::{self, counted};
use crate::layout::figure::Figure;
use crate::layout::shape::Sheet;
use crate::layout::view::{Look, View};
use crate::layout::{SURVEYED_SAMPLES, export, stage};
use crate::{Error, Options, Result};
use pasteup_engine::check::check_with;
use pasteup_engine::error::suggestion;
use pasteup_engine::preview::{PreviewRequest, Previewer};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(help = GRAPH_HELP)]
    graph: PathBuf,
    /// The node that pastes, such as a MultiPaste, Mosaic or CutMix
    #[arg(long, value_name = "ID")]
    node: String,
    /// The file to write: .png, .svg or .json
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
    #[arg(long)]
    coverage: bool,
}

enum Format {
    Png,
    Svg,
    Json,
}

fn format(out: &Path) -> Result<Format> {
    match out.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("png") => Ok(Format::Png),
        Some("svg") => Ok(Format::Svg),
        Some("json") => Ok(Format::Json),
        _ => Err(Error::invalid(format!(
            "--out {}: the name must end in .png, .svg or .json",
            out.display()
        ))),
    }
}

pub fn execute(arguments: &Arguments) -> Result<()> {
    let &Arguments { ref node, ref out, sample, epoch, .. } = arguments;
    let format = format(out)?;
    let graph = common::load(&arguments.graph)?;
    if !graph.nodes.contains_key(node) {
        let hint = suggestion(node, graph.nodes.keys().map(String::as_str));
        return Err(Error::invalid(format!("the graph has no node {node:?}{hint}")));
    }
    let options = common::with(arguments.changes.options(&graph)?, arguments.seed, Options::seed);
    let overrides = options.overrides().clone();
    let problems = check_with(&graph, &overrides).problems;
    if let Some(error) = problems.iter().find(|problem| problem.is_error()) {
        return Err(Error::invalid(graph.describe(error)));
    }

    let mut previewer = Previewer::default().with_overrides(overrides);
    let request = PreviewRequest {
        graph: graph.to_string(),
        folder: graph.folder,
        wire: node.clone(),
        epoch,
        samples: sample..sample.saturating_add(1),
        layouts: true,
    };
    let preview = previewer.preview(&request)?;
    if preview.samples.is_empty() {
        let samples = counted(preview.epoch_len as u64, "sample");
        return Err(Error::invalid(format!(
            "--sample {sample}: an epoch has {samples}, counted from 0"
        )));
    }
    let (view, mut sheets) = View::of(&preview).ok_or_else(|| {
        Error::invalid(format!(
            "node {node:?} did not paste sample {sample}; name a node that pastes, such as a \
             MultiPaste, Mosaic or CutMix, or try another --sample if it has a `probability`"
        ))
    })?;
    let many = PreviewRequest { samples: 0..SURVEYED_SAMPLES, ..request };
    let survey = arguments.coverage.then(|| previewer.survey(&many)).transpose()?;
    sheets.extend(survey.iter().map(|survey| (Sheet::Heat, stage::heat_bitmap(survey))));

    let title = match survey {
        Some(_) => format!("{node}  ·  epoch {epoch}"),
        None => format!("{node}  ·  epoch {epoch}  ·  sample {sample}"),
    };
    let look = Look { annotations: !arguments.no_annotations, cells: arguments.cells, focus: None };
    let figure = Figure::new(&title, &view, look, survey.as_ref());
    let bytes = match format {
        Format::Png => export::png(&figure, &sheets)?,
        Format::Svg => export::svg(&figure, sheets)?.into_bytes(),
        Format::Json => export::json(&view, epoch, survey.as_ref()).into_bytes(),
    };
    std::fs::write(out, bytes)
        .map_err(|cause| Error::failed(format!("cannot write {}: {cause}", out.display())))?;
    terminal::print(&format!(
        "Wrote {}: {} from {}",
        out.display(),
        counted(view.patches.len() as u64, "paste"),
        counted(view.sources.len() as u64, "source"),
    ))
}
