//! Runs a graph. One [`BatchDriver`] takes each batch from files to tensors, on a prefetch thread or
//! awaited in a browser's worker.

mod batch;
mod cache;
mod driver;
mod drop_invalid;
mod fingerprint;
mod gpu;
mod listing;
mod opening;
mod options;
mod pipeline;
mod placing;
mod prefetch;
mod runner;
mod skipping;
mod slow_reads;
mod throughput;
pub(crate) mod windows;

pub(crate) use batch::skipped_key;
pub use batch::{Batch, Sample, Skipped};
pub use cache::CacheUsage;
pub(crate) use cache::brief_size;
pub(crate) use driver::{BatchDriver, Shared};
pub(crate) use gpu::Gpu;
pub use gpu::describe_device;
pub use listing::ListedSample;
pub use options::{Backend, Handover, OnError, Options};
pub use pipeline::Pipeline;
pub use placing::explain;
pub(crate) use runner::PlanRunner;
pub use throughput::{Bottleneck, Throughput};
