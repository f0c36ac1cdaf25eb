//! `pasteup import`.

use super::terminal::{self, counted};
use pasteup_compiler::check::check;
use pasteup_compiler::graph::Graph;
use pasteup_compiler::paths;
use pasteup_import::{Imported, import};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::Escape;
use std::io::Read;
use std::path::{Path, PathBuf};

const MAX_BYTES: u64 = 512 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// What DALI's Pipeline.serialize wrote
    pipeline: PathBuf,
    /// The .ron file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace that file if it is a graph
    #[arg(long, requires = "out")]
    overwrite: bool,
}

pub fn execute(arguments: &Arguments) -> Result<()> {
    let name = arguments.pipeline.escaped();
    let Imported { mut graph, placeholders, notes } = read(&arguments.pipeline)
        .and_then(import)
        .map_err(|cause| Error::invalid(format!("cannot import {name}: {cause}")))?;
    match &arguments.out {
        Some(out) if is_same_file(out, &arguments.pipeline) => {
            return Err(Error::invalid(format!("--out {name} is the pipeline; name a .ron file")));
        }
        Some(out) if out.exists() && !arguments.overwrite => {
            let file = out.escaped();
            return Err(Error::invalid(format!("{file} exists; pass --overwrite to replace it")));
        }
        Some(out) if out.exists() && !is_graph(out) => {
            let file = out.escaped();
            return Err(Error::invalid(format!(
                "{file} exists, and is no graph; name a .ron file"
            )));
        }
        Some(out) => {
            // DALI's relative paths start at the working directory.
            paths::rebase(&mut graph, out.parent().unwrap_or(out));
            graph.save(out)?;
        }
        None => terminal::print(&graph.to_string())?,
    }
    terminal::notes(&notes);
    for (id, lacked) in &placeholders {
        terminal::remark("warning", format!("node {id:?} is a placeholder for {lacked}"));
    }
    let mut problems = check(&graph).problems;
    problems.retain(|problem| placeholders.iter().all(|(id, _)| problem.place.node() != Some(id)));
    problems.iter().for_each(|problem| terminal::remark("warning", problem));
    let errors = problems.iter().filter(|problem| problem.is_error()).count();
    if placeholders.len() + errors > 0 {
        let count = counted((placeholders.len() + errors) as u64, "problem");
        terminal::remark("warning", format!("before it runs, the graph has {count} to fix"));
    }
    Ok(())
}

fn is_graph(file: &Path) -> bool {
    file.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("ron"))
        || file.metadata().is_ok_and(|own| own.len() == 0)
        || Graph::load(file).is_ok()
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path);
    match file.and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(len) if len as u64 > MAX_BYTES => Err(Error::invalid("it is past the limit of 512 MiB")),
        Ok(_) => Ok(bytes),
        Err(cause) => Err(Error::invalid(cause.to_string())),
    }
}
