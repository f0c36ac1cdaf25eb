//! Writing to the standard streams. `println!` is not used, as it panics on a closed pipe.

use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::{Escape, is_unprintable};
use std::fmt::Display;
use std::io::{self, Write};

/// Escapes control characters other than line breaks and tabs, so that a terminal doesn't obey
/// them.
fn escape_controls(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match is_unprintable(c) && !matches!(c, '\n' | '\t') {
            true => shown.extend(c.escape_default()),
            false => shown.push(c),
        }
    }
    shown
}

/// Writes a result to standard output. A closed pipe, as from `head`, is not a failure.
pub fn print(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{}", escape_controls(text.trim_end())) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::failed(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Writes a note, a warning or an error to standard error.
pub fn remark(label: &str, message: impl Display) {
    // A name may hold a line break, and what follows it must not pass for a remark of its own.
    let message = escape_controls(&message.to_string()).replace("\n  ", "\n").replace('\n', "\n  ");
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr(), "{label}: {message}");
}

pub fn notes(notes: &[String]) {
    notes.iter().for_each(|note| remark("note", note.escaped()));
}

/// A count with its noun in the right number: `1 batch`, `2 batches`.
pub fn counted(count: u64, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// Indented lines whose second cells align.
pub fn columns(rows: impl IntoIterator<Item = [String; 2]>) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let width = rows.iter().map(|[left, _]| left.chars().count()).max().unwrap_or(0);
    rows.iter().map(|[left, right]| format!("  {left:width$}  {right}\n")).collect()
}
