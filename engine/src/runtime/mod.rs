//! Runs a graph on native threads, some batches ahead of whoever takes them.

mod batch;
pub(crate) mod gpu;
mod lane;
mod lane_maker;
mod options;
mod pipeline;

pub use batch::{Batch, Sample};
pub(crate) use lane::{Lane, Shared};
pub use options::{Backend, Handover, Options};
pub use pipeline::{Pipeline, explain};
