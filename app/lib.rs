//! Run an image augmentation pipeline that you designed by eye, on a GPU or the CPU.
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
//! A [`Debugger`] runs one batch one node at a time, with the same draws and results:
//!
//! ```
//! use pasteup::{Backend, Debugger, Options, Replacement};
//!
//! # fn main() -> pasteup::Result<()> {
//! let graph = pasteup::example("imagenet")?;
//! let mut debugger = Debugger::new(&graph, Options::new().backend(Backend::Cpu).batch_size(2))?;
//! debugger.run_through("crop")?;
//! for draw in debugger.draws("crop", 0)? {
//!     println!("{}: {draw}", draw.name);
//! }
//! debugger.redraw("crop", Some(0), "window", &[0.0, 0.0, 100.0, 100.0])?;
//! debugger.replace("crop", None, &Replacement::Formula("255 - a".into()))?;
//! while let Some(step) = debugger.step()? {
//!     println!("{} took {:?}", step.node, step.time());
//! }
//! assert_eq!(debugger.value("crop", 0)?.map(|image| image.shape().to_vec()), Some(vec![224, 224, 3]));
//! assert_eq!(debugger.finish()?.output("images")?.len(), 2);
//! # Ok(())
//! # }
//! ```
//!
//! All of this crate's API keeps working in every later release. The `pasteup-*` crates behind it
//! are pasteup's own, and change without notice.

mod api;
mod cli;

pub use api::*;
pub use cli::run_command;
