//! Run an image data pipeline that you designed by eye, on a GPU or the CPU.
//!
//! Load a [`Graph`] or build one, start a [`Pipeline`] on it, and iterate over its batches:
//!
//! ```
//! use pasteup::{Backend, Graph, Node, Options, Pipeline, Value};
//!
//! # fn main() -> pasteup::Result<()> {
//! // Or: Graph::load("train.ron")?
//! let graph = Graph::new()
//!     .with_batch_size(4)
//!     .with_node("files", Node::new("FileReader").with("file_root", "builtin:scenes"))
//!     .with_node("photo", Node::new("Decode").with("input", Value::wire("files")))
//!     .with_node("small", Node::new("Resize").with("input", Value::wire("photo")).with("size", [32, 48]))
//!     .with_output("images", "small")
//!     .with_output("labels", "files.label");
//!
//! for batch in Pipeline::new(&graph, Options::new().backend(Backend::Cpu).batches(2))? {
//!     let batch = batch?;
//!     let image = &batch.output("images")?[0];
//!     assert_eq!(image.shape(), [32, 48, 3]);
//!     assert_eq!(image.to_vec::<u8>()?.len(), 32 * 48 * 3);
//! }
//! # Ok(())
//! # }
//! ```
//!
//! What this page lists keeps working in every later release. Hidden items are pasteup's own.

#[doc(hidden)]
pub mod cli;
#[cfg(feature = "designer")]
#[doc(hidden)]
pub mod designer;
mod examples;
#[doc(hidden)]
pub mod layout;

pub use examples::example;
pub use pasteup_engine::error::{Error, ErrorKind, Result};
pub use pasteup_engine::graph::{Graph, Node, Value};
pub use pasteup_engine::plan::LastBatch;
pub use pasteup_engine::runtime::{Backend, Batch, Options, Pipeline, Sample};
pub use pasteup_engine::tensor::{DType, Element, Tensor};
