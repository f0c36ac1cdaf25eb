//! Runs a graph on native threads, some batches ahead of whoever takes them.

mod batch;
mod fingerprint;
pub(crate) mod gpu;
mod label_fields;
mod lane;
mod lane_maker;
mod listing;
mod opening;
mod options;
mod pipeline;
mod placing;
mod sifting;
mod skipping;

pub use batch::{Batch, Sample, Skipped};
pub(crate) use lane::{Lane, Shared};
pub use listing::ListedSample;
pub use options::{Backend, Handover, OnError, Options};
pub use pipeline::Pipeline;
pub use placing::explain;

/// What stands for the disk, for code that a browser runs too.
pub(crate) fn storage() -> std::sync::Arc<dyn crate::io::Storage> {
    std::sync::Arc::new(crate::io::Disk::default())
}
