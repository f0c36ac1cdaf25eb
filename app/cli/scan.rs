//! `pasteup scan`.

use super::common::{GRAPH_HELP, GraphChanges};
use super::terminal::{self, counted};
use pasteup_compiler::graph_file::Purpose;
use pasteup_data::Disk;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::{self, Escape};
use pasteup_runtime::preview::block_on;
use pasteup_runtime::scan::{Finding, Scan, Verdict};
use serde_json::{Value, json};
use std::path::PathBuf;

/// Samples per thread in one scan step: enough that threads seldom idle at the step's end.
const STEP_PER_THREAD: usize = 64;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(help = GRAPH_HELP)]
    graph: PathBuf,
    #[command(flatten)]
    changes: GraphChanges,
    /// Threads that read and decode [default: one a core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Print one JSON object at the end, rather than a line for each finding
    #[arg(long)]
    json: bool,
}

pub fn execute(arguments: &Arguments) -> Result<()> {
    let graph = pasteup_assets::load(&arguments.graph, Purpose::Running)?;
    let (options, disk) = (arguments.changes.options(&graph)?, Disk::default());
    let threads = rayon::ThreadPoolBuilder::new()
        .num_threads(arguments.threads.map_or(0, usize::from))
        .build()
        .map_err(|cause| {
            Error::failed(format!("cannot start threads: {cause}; lower --threads"))
        })?;
    let mut scan = block_on(Scan::open(&graph, options.overrides(), &disk))?;
    let bar = super::run::progress_bar(scan.total() as u64);
    let step = STEP_PER_THREAD * threads.current_num_threads();
    let mut findings = Vec::new();
    while let Some(more) = threads.install(|| block_on(scan.step(&disk, step)))? {
        for finding in more.iter().filter(|_| !arguments.json) {
            bar.suspend(|| terminal::print(&line(finding)))?;
        }
        findings.extend(more);
        bar.set_position(scan.done() as u64);
    }
    drop(bar);

    let broken = findings.iter().filter(|finding| finding.verdict == Verdict::Broken).count();
    let (samples, suspect) = (scan.total(), findings.len() - broken);
    terminal::print(&if arguments.json {
        let findings: Vec<Value> = findings.iter().map(object).collect();
        escape::json(
            json!({"samples": samples, "broken": broken, "suspect": suspect, "findings": findings}),
        )
    } else {
        format!("{}: {broken} broken, {suspect} suspect", counted(samples as u64, "sample"))
    })?;
    if broken > 0 {
        return Err(Error::failed("a run would stop at what is broken; fix or remove those files"));
    }
    Ok(())
}

fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Broken => "broken",
        Verdict::Suspect => "suspect",
    }
}

/// Formats a finding as one line, escaping any line break in its names.
fn line(Finding { verdict, file, cause, .. }: &Finding) -> String {
    format!("{}: {}: {}", word(*verdict), file.escaped(), cause.escaped())
}

fn object(Finding { verdict, node, file, source, cause, .. }: &Finding) -> Value {
    let file = escape::lossless(file.as_os_str());
    json!({"verdict": word(*verdict), "node": node, "file": file, "source": source, "cause": cause})
}
