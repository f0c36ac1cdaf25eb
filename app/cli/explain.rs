//! `pasteup explain`.

use super::common::{BackendName, GRAPH_HELP, GraphChanges};
use super::terminal;
use pasteup_compiler::graph_file::Purpose;
use pasteup_ir::error::Result;
use pasteup_runtime::run::explain;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(help = GRAPH_HELP)]
    graph: PathBuf,
    #[command(flatten)]
    changes: GraphChanges,
    /// The back end to plan for; cuda and wgpu need no GPU here
    #[arg(long, value_enum, default_value = "auto")]
    backend: BackendName,
    /// Plan every node as a step of its own
    #[arg(long)]
    no_fuse: bool,
}

pub fn execute(arguments: &Arguments) -> Result<()> {
    let graph = pasteup_assets::load(&arguments.graph, Purpose::Running)?;
    let options = arguments.changes.options(&graph)?;
    let options = options.backend(arguments.backend.into()).fuse(!arguments.no_fuse);
    let (text, notes) = explain(&graph, &options)?;
    terminal::notes(&notes);
    terminal::print(&text)
}
