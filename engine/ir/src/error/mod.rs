//! Errors and checker problems, worded so that the user can fix them.

mod problem;
mod suggestion;

pub use problem::{Place, Problem, Severity};
pub use suggestion::suggestion;

use crate::escape::Escape;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whether an [`Error`] comes from the graph and options, or from the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    /// The graph or the options are wrong. No data was touched.
    Invalid,
    /// The run failed: a bad file, a value out of range, a missing driver.
    Failed,
}

/// A failure whose message names the node or file, the cause and the fix.
/// Code reads its fields, never its text.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Error(Box<Fields>);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Fields {
    kind: ErrorKind,
    /// What the message names before the cause, innermost first.
    subjects: Vec<Subject>,
    cause: String,
    hint: Option<Hint>,
    culprit: Culprit,
    /// The errors of other samples that failed in the same step, so that all can be skipped at once.
    others: Vec<Error>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Subject {
    Node(String),
    Argument(String),
    File(PathBuf),
    /// Such as `line 3`.
    Other(String),
}

/// A next step that the message advises, and for which a UI can offer a button.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Hint {
    /// A scan of the data set lists further errors.
    Scan,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Culprit {
    Unknown,
    /// The sample at this index in the batch.
    Slot(usize),
    /// The run itself, not the sample that hit the error: skipping that would lose good data.
    Run,
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::failed(message).with(|fields| fields.kind = ErrorKind::Invalid)
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self(Box::new(Fields {
            kind: ErrorKind::Failed,
            subjects: Vec::new(),
            cause: message.into(),
            hint: None,
            culprit: Culprit::Unknown,
            others: Vec::new(),
        }))
    }

    /// A failure that is never blamed on a sample, such as running out of memory.
    pub fn fatal(message: impl Into<String>) -> Self {
        Self::failed(message).with(|fields| fields.culprit = Culprit::Run)
    }

    fn with(mut self, change: impl FnOnce(&mut Fields)) -> Self {
        change(&mut self.0);
        self
    }

    /// Fails with the first of these errors, if there is one, which then carries the others.
    pub fn first_of(errors: impl IntoIterator<Item = Self>) -> Result<()> {
        let mut all = errors.into_iter().flat_map(Self::into_all);
        all.next().map_or(Ok(()), |first| Err(first.with(|fields| fields.others = all.collect())))
    }

    /// This error, followed by the other samples' errors that it carries.
    pub fn into_all(mut self) -> Vec<Self> {
        let mut all = std::mem::take(&mut self.0.others);
        all.insert(0, self);
        all
    }

    /// An internal error, which no graph and no file should be able to cause.
    pub fn fault(what: impl fmt::Display) -> Self {
        Self::fatal(format!("{what}; this is a fault in pasteup"))
    }

    /// Whether the graph was refused or the run failed.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The id of the node that failed.
    pub fn node(&self) -> Option<&str> {
        self.0.subjects.iter().find_map(|subject| match subject {
            Subject::Node(id) => Some(id.as_str()),
            Subject::Argument(_) | Subject::File(_) | Subject::Other(_) => None,
        })
    }

    /// The file whose contents are at fault.
    pub fn path(&self) -> Option<&Path> {
        self.0.subjects.iter().find_map(|subject| match subject {
            Subject::File(path) => Some(path.as_path()),
            Subject::Node(_) | Subject::Argument(_) | Subject::Other(_) => None,
        })
    }

    /// What went wrong and how to fix it, without the node, file or line.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    pub fn hint(&self) -> Option<Hint> {
        self.0.hint
    }

    pub fn with_hint(self, hint: Hint) -> Self {
        self.with(|fields| fields.hint = Some(hint))
    }

    /// Appends `text` to the cause.
    pub fn followed_by(self, text: impl fmt::Display) -> Self {
        self.with(|fields| fields.cause += &text.to_string())
    }

    /// Prefixes the message with a subject that is no node, argument or file.
    pub fn about(self, subject: impl fmt::Display) -> Self {
        self.with(|fields| fields.subjects.push(Subject::Other(subject.to_string())))
    }

    pub fn in_node(self, id: &str) -> Self {
        self.with(|fields| fields.subjects.push(Subject::Node(id.to_owned())))
    }

    /// For a UI that shows the error on its node.
    pub fn without_node(self) -> Self {
        self.with(|fields| fields.subjects.retain(|subject| !matches!(subject, Subject::Node(_))))
    }

    pub fn in_argument(self, name: &str) -> Self {
        self.with(|fields| fields.subjects.push(Subject::Argument(name.to_owned())))
    }

    pub fn in_file(self, path: &Path) -> Self {
        self.with(|fields| fields.subjects.push(Subject::File(path.to_owned())))
    }

    pub fn in_slot(self, slot: usize) -> Self {
        match self.0.culprit {
            Culprit::Run => self,
            Culprit::Unknown | Culprit::Slot(_) => {
                self.with(|fields| fields.culprit = Culprit::Slot(slot))
            }
        }
    }

    pub fn is_sample_error(&self) -> bool {
        self.slot().is_some()
    }

    pub fn slot(&self) -> Option<usize> {
        if let Culprit::Slot(slot) = self.0.culprit { Some(slot) } else { None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for subject in self.0.subjects.iter().rev() {
            match subject {
                Subject::Node(id) => write!(f, "node {id:?}: ")?,
                Subject::Argument(name) => write!(f, "argument `{name}`: ")?,
                Subject::File(path) => write!(f, "{}: ", path.escaped())?,
                Subject::Other(text) => write!(f, "{text}: ")?,
            }
        }
        f.write_str(&self.0.cause)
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
