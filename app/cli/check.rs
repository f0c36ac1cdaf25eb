//! `pasteup check`.

use super::common::{GRAPH_HELP, GraphChanges};
use super::terminal::{self, counted};
use pasteup_compiler::check::check_with;
use pasteup_compiler::graph_file::Purpose;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::Escape;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(help = GRAPH_HELP)]
    graph: PathBuf,
    #[command(flatten)]
    changes: GraphChanges,
}

pub fn execute(arguments: &Arguments) -> Result<()> {
    let graph = pasteup_assets::load(&arguments.graph, Purpose::Running)?;
    let problems = check_with(&graph, arguments.changes.options(&graph)?.overrides()).problems;
    for problem in &problems {
        let label = if problem.is_error() { "error" } else { "warning" };
        terminal::remark(label, graph.describe(problem));
    }
    let name = arguments.graph.escaped();
    let errors = problems.iter().filter(|problem| problem.is_error()).count() as u64;
    if errors > 0 {
        return Err(Error::invalid(format!("{name} has {}", counted(errors, "error"))));
    }
    terminal::print(&format!(
        "{name} is valid: {}, {}, {}",
        counted(graph.nodes.len() as u64, "node"),
        counted(graph.outputs.len() as u64, "output"),
        counted(problems.len() as u64, "warning"),
    ))
}
