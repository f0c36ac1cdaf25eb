//! Files: where they come from and what is in them.

pub mod codec;
pub mod npy;

use std::{fmt, path::PathBuf};

/// A file that has been read.
pub struct File {
    /// As messages show it.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "File({:?}, {} bytes)", self.path, self.bytes.len())
    }
}
