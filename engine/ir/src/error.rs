//! Errors and checker problems, worded so that the user can fix them.

use crate::escape::Escape;
use serde::{Deserialize, Serialize};
use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whether an [`Error`] comes from the graph and options, or from the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The graph or the options are wrong. No data was touched.
    Invalid,
    /// The run failed: a bad file, a value out of range, a missing driver.
    Failed,
}

/// A failure whose message names the node or file, the cause and the fix.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    culprit: Culprit,
    /// The errors of other samples that failed in the same step, so that all can be skipped at once.
    others: Vec<Error>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Culprit {
    Unknown,
    /// The sample at this index in the batch.
    Slot(usize),
    /// The run itself, not the sample that hit the error: skipping that would lose good data.
    Run,
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Invalid, ..Self::failed(message) }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        let (message, others) = (message.into(), Vec::new());
        Self { kind: ErrorKind::Failed, message, culprit: Culprit::Unknown, others }
    }

    /// A failure that is never blamed on a sample, such as running out of memory.
    pub fn fatal(message: impl Into<String>) -> Self {
        Self { culprit: Culprit::Run, ..Self::failed(message) }
    }

    /// Fails with the first of these errors, if there is one, which then carries the others.
    pub fn first_of(errors: impl IntoIterator<Item = Self>) -> Result<()> {
        let mut all = errors.into_iter().flat_map(Self::into_all);
        all.next().map_or(Ok(()), |first| Err(Self { others: all.collect(), ..first }))
    }

    /// This error, followed by the other samples' errors that it carries.
    pub fn into_all(mut self) -> Vec<Self> {
        let mut all = std::mem::take(&mut self.others);
        all.insert(0, self);
        all
    }

    /// An internal error, which no graph and no file should be able to cause.
    pub fn fault(what: impl fmt::Display) -> Self {
        Self::fatal(format!("{what}; this is a fault in pasteup"))
    }

    /// Whether the graph was refused or the run failed.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Prefixes the message with its subject, such as a node or a file.
    pub fn about(mut self, subject: impl fmt::Display) -> Self {
        self.message = format!("{subject}: {}", self.message);
        self
    }

    pub fn in_node(self, id: &str) -> Self {
        self.about(format_args!("node {id:?}"))
    }

    pub fn in_argument(self, name: &str) -> Self {
        self.about(format_args!("argument `{name}`"))
    }

    pub fn in_slot(self, slot: usize) -> Self {
        if self.culprit == Culprit::Run {
            self
        } else {
            Self { culprit: Culprit::Slot(slot), ..self }
        }
    }

    pub fn is_of_a_sample(&self) -> bool {
        self.slot().is_some()
    }

    pub fn slot(&self) -> Option<usize> {
        if let Culprit::Slot(slot) = self.culprit { Some(slot) } else { None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

// `fn main() -> Result<..>` prints `Debug`, so it must be as readable as `Display`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Returns a failed-run error with a formatted message.
#[macro_export]
macro_rules! fail {
    ($($format:tt)*) => {
        return Err($crate::error::Error::failed(format!($($format)*)))
    };
}
pub use fail;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Severity {
    Error,
    Warning,
}

/// The part of a graph that a [`Problem`] is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Place {
    /// A top-level field, such as `batch_size`.
    Field(String),
    Node(String),
    /// An argument's name: the node's id, then the name.
    Argument(String, String),
    /// An argument's value.
    Value(String, String),
    Output(String),
}

impl Place {
    pub fn node(&self) -> Option<&str> {
        match self {
            Self::Node(node) | Self::Argument(node, _) | Self::Value(node, _) => Some(node),
            Self::Field(_) | Self::Output(_) => None,
        }
    }

    pub fn argument(&self) -> Option<&str> {
        match self {
            Self::Argument(_, name) | Self::Value(_, name) => Some(name),
            _ => None,
        }
    }
}

/// One finding of the checker. The command line and the canvas show the same list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub severity: Severity,
    pub place: Place,
    pub message: String,
}

impl Problem {
    pub fn error(place: Place, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, place, message: message.into() }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Field(_) => {}
            Place::Node(node) | Place::Argument(node, _) => write!(f, "node {node:?}: ")?,
            Place::Value(node, name) => write!(f, "node {node:?}, argument `{name}`: ")?,
            Place::Output(name) => write!(f, "output {name:?}: ")?,
        }
        f.write_str(&self.message)
    }
}

/// The end of a message about a misspelt name: the nearest valid one, and the others if few.
pub fn suggestion<'a>(wrong: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    // Edit distance is quadratic in the names' length, so only this many characters are compared.
    const COMPARED: usize = 64;
    let plain = |name: &str| -> String {
        name.chars().filter(|&c| c != '_').flat_map(char::to_lowercase).take(COMPARED).collect()
    };
    let wrong = plain(wrong);
    let valid: Vec<&str> = valid.into_iter().collect();
    let likeness = |name: &str| {
        let name = plain(name);
        strsim::normalized_damerau_levenshtein(&wrong, &name) + strsim::jaro_winkler(&wrong, &name)
    };
    let rated = valid.iter().rev().map(|name| (likeness(name), name));
    let Some((likeness, nearest)) = rated.max_by(|a, b| a.0.total_cmp(&b.0)) else {
        return String::new();
    };
    let nearest = nearest.escaped();
    if likeness >= 1.2 {
        return format!("; did you mean `{nearest}`?");
    }
    if valid.len() > 24 {
        return format!("; no name is close, and the nearest is `{nearest}`");
    }
    let all: Vec<String> = valid.iter().map(|name| format!("`{}`", name.escaped())).collect();
    format!("; choose from {}", all.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_close_name_is_offered_as_what_was_meant() {
        assert_eq!(suggestion("flop", ["Cast", "Flip"]), "; did you mean `Flip`?");
        assert_eq!(suggestion("Hsv", ["Cast", "Flip"]), "; choose from `Cast`, `Flip`");
        let many = suggestion("Hsv", ["Cast"; 25]);
        assert_eq!(many, "; no name is close, and the nearest is `Cast`");
    }
}
