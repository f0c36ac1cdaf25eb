//! Errors.

use pasteup_ir::error as engine;
use std::fmt;
use std::path::Path;

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

mirrored_enum! {
    /// Whether an [`Error`] is in the graph or options, or arose during the run.
    ErrorKind = engine::ErrorKind {
        /// The graph or the options are wrong. No data was touched.
        Invalid,
        /// The run failed: a bad file, a value out of range, a missing driver.
        Failed,
    }
}

wrapper! {
    /// A failure whose message names the node or file, the cause and how to fix it.
    #[derive(Clone)]
    Error(engine::Error)
}

impl Error {
    /// Whether the graph was refused or the run failed.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind().into()
    }

    /// The id of the node at which a run failed.
    pub fn node(&self) -> Option<&str> {
        self.0.node()
    }

    /// The image or label file whose contents are at fault, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.0.path()
    }

    /// What went wrong and how to fix it, without the node and the file that the message starts with.
    pub fn cause(&self) -> &str {
        self.0.cause()
    }
}

impl From<engine::Error> for Error {
    fn from(error: engine::Error) -> Self {
        Self(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {}
