//! Builds graphs from DALI's operators: from a serialised pipeline, or from `fn` calls in Python.

mod affine;
mod arithmetic;
mod builder;
mod call;
mod composed;
mod differences;
mod functions;
mod fuse_crop_resize;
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
    /// The placeholder nodes, each as its id and the DALI feature that pasteup lacks.
    pub placeholders: Vec<(String, String)>,
    pub notes: Vec<String>,
}

/// Translates what DALI's `Pipeline.serialize` wrote. It opens no file.
pub fn import(bytes: Vec<u8>) -> Result<Imported> {
    translate::pipeline(proto::parse(bytes)?)
}
