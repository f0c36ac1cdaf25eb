//! Storage, the data sets in it, and the order in which their samples are taken.
//!
//! A reader gathers all of its broken label files and archives, so that `scan` can list them; a run stops at
//! the first, or skips them. It doesn't know the graph, so it keeps errors in keypoints and outlines apart,
//! and the planner's `label_fields` says which of them count. All readers are open before any loses a sample
//! to another's error, as their samples may be paired. A reader opens on short-lived threads, as a global
//! pool would not survive a fork.

pub mod atomic_write;
mod builtin;
pub mod classes;
pub mod coco;
pub mod dataset;
mod disk;
pub mod files;
pub mod labels;
pub mod left_out;
pub mod lenient;
pub mod list;
pub mod pairing;
pub mod parallel_open;
pub mod path;
pub mod pattern;
pub mod sampler;
pub mod splits;
mod storage;
mod tar;
pub mod text;
mod unlisted;
pub mod voc;
mod watched;
pub mod web_dataset;
mod weighted_sampler;
pub mod windows;
pub mod yolo;

pub use dataset::{Dataset, Entry, Loaded};
pub use disk::Disk;
pub use files::{IMAGE_SUFFIXES, visible};
pub use labels::{Labels, Units};
pub use storage::{Listed, Stamp, Storage};
pub use unlisted::{HidingStorage, RUN_RECORD};
pub use weighted_sampler::WeightedSampler;
