//! `pasteup completions`.

use super::terminal;
use clap_complete::Shell;
use pasteup_ir::error::Result;

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell that will read it
    shell: Shell,
}

pub fn execute(arguments: &Arguments, mut call: clap::Command) -> Result<()> {
    // The generator panics if it can't write, as into a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut call, "pasteup", &mut script);
    terminal::print(&String::from_utf8_lossy(&script))
}
