//! The command line. Each command is a module with its `Arguments` and an `execute`.

mod bench;
mod check;
mod common;
mod completions;
mod design;
mod doctor;
mod explain;
mod import;
mod layout;
mod layout_file;
mod ops;
mod run;
mod scan;
mod terminal;
mod trace;

use clap::{CommandFactory, Parser, Subcommand};
use pasteup_assets::{EXAMPLES, PREFIX, summary};
use pasteup_ir::error::{Error, ErrorKind, Result, suggestion};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Design an image augmentation pipeline by eye, then run it fast on CUDA, wgpu or the CPU.
///
/// With no command, pasteup opens the designer.
#[derive(Parser)]
#[command(name = "pasteup", version, args_conflicts_with_subcommands = true)]
#[command(after_help = closing_help(), max_term_width = 100)]
struct Call {
    /// The graph to open in the designer: a .ron file, or example:NAME
    graph: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Run a graph, and write its outputs to files
    Run(run::Arguments),
    /// List every problem in a graph, without reading a pixel
    Check(check::Arguments),
    /// Read a graph's whole data set, and list its broken files and suspect labels
    Scan(scan::Arguments),
    /// Show where each node runs, the copies between devices, and the fused steps
    Explain(explain::Arguments),
    /// Draw how a paste node lays out one sample, as PNG, SVG or JSON
    Layout(layout::Arguments),
    /// Measure images per second on a standard workload or a graph
    Bench(bench::Arguments),
    /// Turn a pipeline that DALI has serialised into a graph
    Import(import::Arguments),
    /// List the operators, or describe one
    Ops(ops::Arguments),
    /// Say which back ends work here, and how to get the others
    Doctor,
    /// Print the script that lets a shell complete pasteup's commands and flags
    Completions(completions::Arguments),
}

fn closing_help() -> String {
    let examples =
        EXAMPLES.iter().map(|(name, text)| [format!("{PREFIX}{name}"), summary(text).to_owned()]);
    format!(
        "Example graphs:\n{}\nExit status: 0, 1 for a failed run, 2 for a wrong call or an invalid graph.",
        terminal::columns(examples)
    )
}

/// Carries out a call of the `pasteup` command, whose first word is the program's name, and gives its
/// exit status. Like the command, it ends the process after `--help` or at a wrong flag.
pub fn run_command(call: &[OsString]) -> u8 {
    let Err(error) =
        refuse_mistyped_command(call.get(1)).and_then(|()| execute(Call::parse_from(call)))
    else {
        return 0;
    };
    terminal::remark("error", &error);
    if error.kind() == ErrorKind::Invalid { 2 } else { 1 }
}

fn execute(call: Call) -> Result<()> {
    match call.command {
        None => design::execute(call.graph),
        Some(Command::Run(arguments)) => run::execute(&arguments),
        Some(Command::Check(arguments)) => check::execute(&arguments),
        Some(Command::Scan(arguments)) => scan::execute(&arguments),
        Some(Command::Explain(arguments)) => explain::execute(&arguments),
        Some(Command::Layout(arguments)) => layout::execute(&arguments),
        Some(Command::Bench(arguments)) => bench::execute(&arguments),
        Some(Command::Import(arguments)) => import::execute(&arguments),
        Some(Command::Ops(arguments)) => ops::execute(&arguments),
        Some(Command::Doctor) => doctor::execute(),
        Some(Command::Completions(arguments)) => completions::execute(&arguments, Call::command()),
    }
}

/// The parser would take a mistyped command for a graph to open.
fn refuse_mistyped_command(first: Option<&OsString>) -> Result<()> {
    let Some(word) = first.map(Path::new).and_then(pasteup_assets::bare_word) else {
        return Ok(());
    };
    let call = Call::command();
    let commands = || call.get_subcommands().map(clap::Command::get_name).chain(["help"]);
    if commands().any(|command| command == word) {
        return Ok(());
    }
    let hint = pasteup_assets::example_hint(word).unwrap_or_else(|| suggestion(word, commands()));
    Err(Error::invalid(format!("`{word}` is neither a command nor a graph file{hint}")))
}
