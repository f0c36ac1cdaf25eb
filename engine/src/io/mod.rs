//! Files: where they come from and what is in them.

pub(crate) mod bridges;
mod builtin;
mod bytes;
pub(crate) mod classes;
pub mod coco;
pub mod codec;
pub(crate) mod dataset;
pub(crate) mod labels;
pub(crate) mod left_out;
pub(crate) mod list;
pub(crate) mod many;
pub(crate) mod mask;
pub mod npy;
pub(crate) mod pairing;
pub mod path;
pub(crate) mod pattern;
pub mod scenes;
mod shares;
pub mod splits;
mod storage;
mod tar;
mod unlisted;
pub(crate) mod voc;
mod watched;
pub(crate) mod web_dataset;
pub mod yolo;

pub use bytes::{Bytes, Lender, Lent};
pub(crate) use dataset::{Dataset, Entry, Loaded};
pub use dataset::{IMAGE_SUFFIXES, has_suffix, visible};
pub(crate) use labels::{Labels, Units};
pub(crate) use shares::Shares;
pub use storage::{Disk, Listed, Pending, Storage};
pub use watched::Stamp;

use std::{fmt, path::PathBuf};

/// A file that has been read.
pub struct File {
    /// As messages show it.
    pub path: PathBuf,
    pub bytes: Bytes,
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "File({:?}, {} bytes)", self.path, self.bytes.len())
    }
}
