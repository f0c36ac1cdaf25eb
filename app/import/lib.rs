//! Graphs from DALI's spelling: of a serialised pipeline, or of calls in Python.

mod affine;
mod arithmetic;
mod builder;
mod call;
mod composed;
mod differences;
mod functions;
mod joining;
mod proto;
mod subscript;
mod translate;

pub use builder::Builder;
pub use functions::Function;
pub use subscript::Index;

use pasteup_compiler::graph::Graph;
use pasteup_ir::error::Result;

pub struct Imported {
    pub graph: Graph,
    /// The nodes that stand in for what pasteup lacks: each one's id, and what that is.
    pub placeholders: Vec<(String, String)>,
    pub notes: Vec<String>,
}

/// Translates what DALI's `Pipeline.serialize` wrote. It opens no file.
pub fn import(bytes: Vec<u8>) -> Result<Imported> {
    translate::pipeline(proto::parse(bytes)?)
}
